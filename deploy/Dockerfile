# From the repository's root:
#   docker build -f deploy/Dockerfile --target master -t brine-master .
#   docker build -f deploy/Dockerfile --target minion -t brine-minion .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN make install PREFIX=/usr DESTDIR=/out ${VERSION:+VERSION=$VERSION}

FROM debian:stable-slim AS master
COPY --from=build /out/usr/bin/brine-master /out/usr/bin/brine-ctl /usr/bin/
COPY deploy/config/master /etc/brine/master
RUN useradd --system --user-group --home-dir /var/lib/brine/master --shell /usr/sbin/nologin brine \
	&& install -d -m 700 -o brine -g brine /var/lib/brine/master
USER brine
ENV BRINE_CONFIG_DIR=/etc/brine
VOLUME /var/lib/brine/master
EXPOSE 4505 4506
ENTRYPOINT ["/usr/bin/brine-master"]

# The minion collects orphans, so it needs no init before it.
FROM debian:stable-slim AS minion
COPY --from=build /out/usr/bin/brine-minion /usr/bin/
COPY deploy/config/minion /etc/brine/minion
VOLUME /var/lib/brine/minion
ENTRYPOINT ["/usr/bin/brine-minion"]
