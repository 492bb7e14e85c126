# Packages, archives and installation. The Makefile that includes this defines
# VERSION, GO and LDFLAGS.

PREFIX ?= /usr/local
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 windows/amd64 freebsd/amd64 darwin/amd64 darwin/arm64
FORMATS ?= deb rpm archive
MAINTAINER ?= The Brine project <brine@localhost>
# Run by version, which keeps its many dependencies out of go.mod.
NFPM ?= $(GO) run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2

# $(call build-programs,FOLDER,ENVIRONMENT)
build-programs = $(2) CGO_ENABLED=0 $(GO) build -trimpath -ldflags '$(LDFLAGS)' -o "$(1)/" ./cmd/master ./cmd/minion ./cmd/ctl

.PHONY: package install

package: ## Build packages and archives into dist/; PLATFORMS and FORMATS narrow it
	@set -eu; \
	for format in $(FORMATS); do \
		case $$format in deb | rpm | archive) ;; *) echo "FORMATS takes deb, rpm and archive, not $$format" >&2; exit 64 ;; esac; \
	done; \
	work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; trap 'exit 130' INT TERM; mkdir "$$work/out"; \
	for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; programs=$$work/$$os-$$arch; \
		echo "building $$platform"; \
		$(call build-programs,$$programs,GOOS=$$os GOARCH=$$arch); \
		for format in $(FORMATS); do \
			case $$os/$$format in \
			linux/deb | linux/rpm) \
				VERSION='$(VERSION)' ARCH=$$arch MAINTAINER='$(MAINTAINER)' \
					deploy/packages/build $$format "$$programs" "$$work/out" $(NFPM) ;; \
			*/archive) \
				name='brine-$(VERSION)'-$$os-$$arch; ending=tar.gz; [ $$os != windows ] || ending=zip; \
				deploy/install-tree $$os "$$programs" /usr/local "$$work/$$name"; \
				$(GO) run ./deploy/archive pack "$$work/$$name" "$$work/out/$$name.$$ending" ;; \
			esac; \
		done; \
	done; \
	[ -n "$$(ls "$$work/out")" ] || { echo "none of FORMATS suits PLATFORMS" >&2; exit 64; }; \
	mkdir -p "$(DIST)"; mv -f "$$work"/out/* "$(DIST)"; \
	$(GO) run ./deploy/archive sum "$(DIST)"; ls "$(DIST)"

install: ## Install the programs, service files and samples under DESTDIR and PREFIX
	@set -eu; \
	work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; trap 'exit 130' INT TERM; \
	$(call build-programs,$$work); \
	deploy/install-tree "$$($(GO) env GOOS)" "$$work" "$(PREFIX)" "$(DESTDIR)$(PREFIX)"; \
	echo "Installed in $(DESTDIR)$(PREFIX). docs/howto/install.md says how to start the daemons."
