GO ?= go
VERSION ?= 0.1.0-dev
LDFLAGS = -s -w -X brine/internal/version.Release=$(VERSION)

.PHONY: build test test-console test-cluster test-upgrade demo bench soak generate lint cross fuzz test-platforms clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./cmd/... ./test/swarm

# RACE=1 adds the race detector, to the daemons that the tests start too. It needs a C compiler.
# Go would reuse the results of tests whose daemons have changed, hence -count.
# SLOW=1 adds the tests that drive a real pip. Many tests mostly wait, hence -p.
test:
	@export CGO_ENABLED=$(if $(RACE),1,0) BRINE_TEST_BIN=$$(mktemp -d) && trap 'rm -rf "$$BRINE_TEST_BIN"' EXIT && \
		$(GO) build $(if $(RACE),-race) -ldflags '-s -w' -o "$$BRINE_TEST_BIN/" ./cmd/... && \
		$(GO) test $(if $(RACE),-race,-p 4) $(if $(SLOW),,-short) -count=1 -timeout 20m ./...

# Needs chromium on the PATH. SHOTS=DIR keeps screenshots there.
test-console:
	CGO_ENABLED=0 $(GO) test -tags console -count=1 -v ./test/console $(if $(SHOTS),-shots $(abspath $(SHOTS)))

demo: build
	@CGO_ENABLED=0 $(GO) build -trimpath -o bin/demo ./test/demo
	@bin/demo bin

# Needs Linux and about 20,000 descriptors. It compares with Salt if salt-master is on the PATH.
# ROWS picks some of the measurements: see docs/reference/performance.md.
bench: build
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/bench ./test/bench
	bin/bench -bin bin $(ROWS)

soak:
	$(GO) test ./test/soak -long -v -timeout 60m

# Rewrites what is made from the declarations: the catalog, the reference pages and openapi.yaml.
generate:
	CGO_ENABLED=0 $(GO) run ./tools/generate
	CGO_ENABLED=0 $(GO) test ./master/internal/httpapi -run TestOpenAPIIsCurrent -update

lint:
	$(GO) vet ./...
	golangci-lint run --build-tags box,wine,console,cluster,upgrade ./...
	GOOS=windows golangci-lint run ./...

cross:
	for os in linux windows freebsd darwin; do \
		CGO_ENABLED=0 GOOS=$$os $(GO) vet ./... && CGO_ENABLED=0 GOOS=$$os $(GO) build -o /dev/null ./cmd/... || exit 1; \
	done

# Runs every fuzz target for FUZZTIME each.
FUZZTIME ?= 10s
fuzz:
	$(GO) test -list '^Fuzz' ./... | awk '/^Fuzz/ { names[n++] = $$1 } /^ok/ { for (i = 0; i < n; i++) print $$2, names[i]; n = 0 }' | \
		while read -r package name; do $(GO) test $$package -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) || exit 1; done

# Needs PostgreSQL's programs. The tests start servers of their own, in temporary folders.
test-cluster:
	CGO_ENABLED=$(if $(RACE),1,0) $(GO) test $(if $(RACE),-race) -tags cluster -count=1 -parallel 4 -timeout 20m ./master/internal/store ./test/cluster ./test/syndic
	CGO_ENABLED=$(if $(RACE),1,0) $(GO) test $(if $(RACE),-race) -tags cluster -count=1 -timeout 20m ./test/soak -run InACluster

# Needs PostgreSQL's programs, and git with the history: it builds the last release from that.
test-upgrade:
	CGO_ENABLED=0 $(GO) test -tags upgrade -count=1 -timeout 20m ./test/upgrade

# Needs root on Debian: it installs a systemd container and Wine.
test-platforms:
	test/platforms/run

clean:
	rm -rf bin dist

-include deploy/package.mk
