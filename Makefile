.PHONY: fuzz soak footprint race fidelity faults peer e2e-sources dist e2e-kubernetes bench build test lint e2e e2e-all playground

build:
	go build -o bin/flinkscaler ./cmd/flinkscaler

# The seed makes every run try the same cases. RAPID_SEED=0 tries new ones.
RAPID_SEED ?= 1
test:
	RAPID_SEED=$(RAPID_SEED) go test -race ./...

# FIRST is the first seed.
SEEDS ?= 10000
FIRST ?= 1
faults:
	go test -count=1 -timeout 0 ./sim/faults -seed $(FIRST) -seeds $(SEEDS)

# Runs each fuzz target whose package and name match RUN for FUZZTIME. A find is written to the package's testdata, and is a test from then on.
FUZZTIME ?= 45s
fuzz:
	grep -rEo --include='*_test.go' '^func Fuzz[A-Za-z]*' . | sed 's,/[^/]*:func,,' | grep '$(RUN)' | while read package target; do \
		go test $$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 5x -parallel 1 || exit 1; \
	done

lint:
	golangci-lint run
	go vet ./...
	go vet -tags e2e,peer,fidelity,rivals,soak ./...

# E2E_FLINK=1.18,2.3 chooses the Flink releases, and RUN=pattern the tests. One package runs at a
# time because one stack does; the scenarios in it mostly wait, so all of them run at once.
e2e:
	go test -tags e2e -count=1 -p 1 -parallel 32 -timeout 90m -v -run '$(RUN)' $$(go list -tags e2e ./e2e/... | grep -v -e /e2e/kube -e /e2e/sources)

e2e-all:
	E2E_FLINK=all $(MAKE) e2e
	$(MAKE) e2e-sources

# ARGS=-help lists the options.
playground:
	go run -tags e2e ./e2e/playground $(ARGS)

# TRACES is a folder of CSV traces. ARGS=--help lists the options.
bench:
	go run ./sim/bench --traces '$(TRACES)' $(ARGS)

# Needs micromamba, for the control plane. E2E_KUBE_FLINK=1.20 runs every test on that release.
e2e-kubernetes:
	go test -tags e2e -count=1 -timeout 90m -v -run '$(RUN)' ./e2e/kube

# Archives and their checksums, in dist/. VERSION defaults to what git describes.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist:
	deploy/dist.sh $(PLATFORMS)

# Needs prometheus or micromamba. It runs on the last release that E2E_FLINK names.
e2e-sources:
	go test -tags e2e -count=1 -parallel 8 -timeout 90m -v -run '$(RUN)' ./e2e/sources

# Needs Java and Maven. Checks the apache controller against the real Apache autoscaler, on the traces in TRACES.
peer:
	go test -tags e2e,peer -count=1 -timeout 60m -v ./e2e/peer -traces '$(abspath $(TRACES))' $(ARGS)

# Runs one load on real Flink for 21 minutes, and in the simulator. RUN=Recorded repeats only the comparison.
fidelity:
	go test -tags e2e,fidelity -count=1 -timeout 90m -v -run '$(or $(RUN),RealRun)' ./e2e/fidelity $(ARGS)

# Most of its 25 minutes is the built program running in real time. RUN=Ticks takes two or three.
footprint:
	go test -run '^$$' -bench '$(or $(RUN),.)' -benchtime 1x -timeout 60m ./sim/footprint

# One load for 45 minutes on real Flink, under flinkscaler and the Apache autoscaler. ARGS='-speed 15' tries it out.
race:
	go test -tags e2e,rivals -count=1 -timeout 90m -v ./e2e/race $(ARGS)

# Kills TaskManagers, JobManagers and the sidecar for 30 minutes, on the last release that E2E_FLINK names. ARGS='-duration 8m' is shorter.
soak:
	go test -tags e2e,soak -count=1 -timeout 0 -v ./e2e/soak $(ARGS)
