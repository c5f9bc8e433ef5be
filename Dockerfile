# A relay on one UDP port. This file has not been run by the project's tests.
#
#   docker build -t throng .
#   docker run -p 4001:4001/udp -p 127.0.0.1:4002:4002 -p 127.0.0.1:4003:4003 \
#     -e THRONG_CELL_SECRET -e THRONG_ADMIN_TOKEN throng

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /throng ./cmd/throng

FROM scratch
# For a NATS server behind TLS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /throng /usr/bin/throng
USER 65532:65532
# A container's loopback is its own, so the cell and admin ports listen beyond it, and each needs its secret.
# Variables win over a configuration file: change these three with -e.
ENV THRONG_REDIRECT_ENABLED=false \
    THRONG_CELL_LISTEN=:4002 \
    THRONG_ADMIN_LISTEN=:4003
EXPOSE 4001/udp 4002/udp 4002/tcp 4003/tcp
ENTRYPOINT ["/usr/bin/throng"]
CMD ["run"]
