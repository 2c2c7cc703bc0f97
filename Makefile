GOLANGCI_LINT = go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build demo test race lint bench load ci

build:
	CGO_ENABLED=0 go build -trimpath -o bin/gluedex ./cmd/gluedex

demo:
	go run ./cmd/gluedex demo

test:
	go test ./...

race:
	go test -race ./...

lint:
	$(GOLANGCI_LINT) run ./...

bench:
	go test -run '^$$' -bench . -benchmem ./...

load: build
	go run ./internal/loadtest -binary bin/gluedex

ci:
	bash .ci/run
