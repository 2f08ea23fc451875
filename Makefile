# `make` leaves ./tracer and ./trace2json here and all else in build/. V=1 shows the commands.
# docs/installing.md and docs/contributing.md describe the goals.

CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
BUILD ?= build
PREFIX ?= /usr/local
FUZZ_TIME ?= 600

VERSION := $(shell sed -n 's/.*TRACER_RELEASE "\(.*\)"/\1/p' userspace/base/version.h)
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
C_DIALECT := -std=gnu11 -D_GNU_SOURCE -Iuserspace -Iinclude -Iusdt -isystem $(BUILD)/generated
COMPILE = $(CC) $(C_DIALECT) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
MACHINE = $(shell $(CC) -dumpmachine)
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -Wno-unused-parameter \
	-Iinclude -Iusdt -Ivmlinux -D__TARGET_ARCH_$(if $(filter aarch64%,$(MACHINE)),arm64,x86) \
	-idirafter /usr/include/$(firstword $(subst -, ,$(MACHINE)))-linux-gnu
LIBS := -Wl,--as-needed -lbpf -lelf -lz -lm -pthread

ifeq ($(V),1)
say :=
else
say = @printf '  %-6s %s\n' $(1) $@;
endif

# In `make -j deps test`, whatever needs a package waits for it.
DEPS := $(filter deps,$(MAKECMDGOALS))

# A build in another directory keeps its programs there.
BIN := $(if $(filter build,$(BUILD)),.,$(BUILD))
PROGRAMS := $(BIN)/tracer $(BIN)/trace2json
SOURCES := $(filter-out %/tracer.c %/trace2json.c,$(wildcard userspace/*/*.c userspace/*/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all deps demo clean unit-tests test sanitized test-sanitized test-kernels fuzz bench lint \
	install uninstall deb static dist
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS)

deps:
	@scripts/deps $(filter-out deps,$(MAKECMDGOALS))

clean:
	rm -rf $(BUILD) $(PROGRAMS) demo.trc demo.json

# ---- The programs ----

$(BUILD)/%.o: %.c | $(DEPS)
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE) -c $< -o $@

# Vector loads of fields that were just stored one by one stall the per-event paths.
$(BUILD)/userspace/timeline/%.o $(BUILD)/userspace/capture/%.o: COMPILE += -fno-tree-slp-vectorize

$(BUILD)/bpf/tracer.bpf.o: bpf/tracer.bpf.c | $(DEPS)
	@mkdir -p $(@D)
	$(call say,BPF) $(CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@

# Linking drops the DWARF, which the kernel does not need, and keeps the BTF.
$(BUILD)/generated/tracer.skel.h: $(BUILD)/bpf/tracer.bpf.o
	@mkdir -p $(@D)
	$(call say,SKEL) $(BPFTOOL) gen object $(BUILD)/bpf/linked.o $< && \
		$(BPFTOOL) gen skeleton $(BUILD)/bpf/linked.o name tracer_bpf >$@ && \
		sed -i -e '1i /* NOLINTBEGIN */' -e '$$a /* NOLINTEND */' $@

$(BUILD)/generated/syscall_names.h: | $(DEPS)
	@mkdir -p $(@D)
	$(call say,GEN) $(CC) -dM -E -include asm/unistd.h - </dev/null | \
		sed -n 's/^#define __NR_\([a-z0-9_]*\) .*/[__NR_\1] = "\1",/p' | sort >$@

$(BUILD)/userspace/record/kernel/kernel.o: $(BUILD)/generated/tracer.skel.h
$(BUILD)/userspace/record/drain/runners.o: $(BUILD)/generated/syscall_names.h

$(BUILD)/stages.a: $(OBJECTS)
	$(call say,AR) rm -f $@ && $(AR) qcs $@ $^

$(BIN)/tracer: $(BUILD)/userspace/cli/tracer.o $(BUILD)/stages.a
$(BIN)/trace2json: $(BUILD)/userspace/cli/trace2json.o $(BUILD)/stages.a
$(PROGRAMS):
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# ---- Examples ----

$(BUILD)/examples/compress: $(BUILD)/usdt/examples/compress.o
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $^ -lz -pthread -o $@

$(BUILD)/examples/train: usdt/examples/train.cpp $(wildcard usdt/tracer/*) | $(DEPS)
	@mkdir -p $(@D)
	$(call say,CXX) $(CXX) -std=c++17 -Wall -Wextra -Wshadow -Iusdt $(CPPFLAGS) $(CXXFLAGS) -MMD -MP \
		$(LDFLAGS) $< -lOpenCL -pthread -o $@

$(BUILD)/examples/server: $(BUILD)/usdt/examples/server.o
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $^ -pthread -o $@

demo: all $(BUILD)/examples/compress
	scripts/as-root $(BIN)/tracer -o demo.trc -- \
		$(BUILD)/examples/compress -c 4096 docs/*.md userspace/*/*.c
	$(BIN)/trace2json demo.trc -o demo.json
	@echo 'Open demo.json at https://ui.perfetto.dev, or run: $(BIN)/tracer report demo.trc'

# ---- Tests and checks ----

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))
FUZZ ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZERS := $(FUZZ:%=$(BUILD)/tests/fuzz/%_fuzz)
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
SEED_MAKERS := $(BUILD)/tests/programs/make_capture $(BUILD)/tests/fuzz/staged_seed

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(BUILD)/stages.a
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -lcmocka -o $@

$(BUILD)/tests/programs/make_capture: %: %.o $(BUILD)/tests/unit/capture_script.o \
		$(BUILD)/tests/unit/random_script.o $(BUILD)/stages.a
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# Without libFuzzer's main, a fuzz target replays the files that it is given.
$(FUZZERS): %: %.o $(if $(LIBFUZZER),,$(BUILD)/tests/fuzz/replay.o) $(BUILD)/stages.a
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $(LIBFUZZER) $^ $(LIBS) -o $@

$(BUILD)/tests/fuzz/staged_seed: %: %.o
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

unit-tests: $(UNIT_TESTS) $(FUZZERS) $(SEED_MAKERS)

test: all unit-tests
	@BUILD=$(BUILD) tests/run

sanitized: | $(DEPS)
	@$(MAKE) -s BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' all unit-tests

test-sanitized: sanitized
	@BUILD=$(BUILD)/sanitized tests/run-sanitized

# FUZZ='capture elf' narrows it.
fuzz: $(SEED_MAKERS)
	@$(MAKE) -s BUILD=$(BUILD)/fuzz CC=$(CLANG) CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
		CPPFLAGS=-DFUZZING LIBFUZZER=-fsanitize=fuzzer $(FUZZ:%=$(BUILD)/fuzz/tests/fuzz/%_fuzz)
	@BUILD=$(BUILD) tests/fuzz/run $(FUZZ_TIME) $(FUZZ)

$(BUILD)/kernels/vmlinuz-%: | $(DEPS)
	@mkdir -p $(@D)
	$(call say,FETCH) tests/kernels/fetch $* $@

test-kernels: all $(BUILD)/kernels/vmlinuz-6.1 $(BUILD)/kernels/vmlinuz-6.12
	@tests/kernels/run $(filter-out all,$^)

# SECTIONS=... narrows it.
bench: all
	@tests/bench/run $(SECTIONS)

# FILES=... narrows it.
lint: $(BUILD)/generated/tracer.skel.h $(BUILD)/generated/syscall_names.h
	@C_FLAGS='$(C_DIALECT) $(WARNINGS)' BPF_FLAGS='$(BPF_FLAGS)' scripts/lint $(FILES)

# ---- Shipping ----

install uninstall deb: export BIN := $(BIN)
install uninstall deb: export VERSION := $(VERSION)
install uninstall: export PREFIX := $(PREFIX)

install: all
	@packaging/install put

uninstall:
	@packaging/install remove

deb: all
	@packaging/deb $(BUILD)

# The linker warns of getpwuid and initgroups; static_lookup.c is the answer.
$(BUILD)/static/tracer: $(BUILD)/userspace/cli/tracer.o $(BUILD)/packaging/static_lookup.o \
		$(BUILD)/stages.a
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -static -s $^ $(LIBS) \
		$$(pkgconf --static --libs libelf) -o $@

static: $(BUILD)/static/tracer

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=tracer-$(VERSION)/ -o $(BUILD)/tracer-$(VERSION).tar.gz HEAD

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)
