# `make` leaves ./tracer and ./trace2json here and all else in build/. V=1 shows the commands.

CFLAGS ?= -O2 -g
CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
BUILD ?= build

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
INCLUDES := -Iuserspace -Iinclude -Iusdt -isystem $(BUILD)/generated
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP
MACHINE := $(shell $(CC) -dumpmachine)
BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -Wno-unused-parameter -Iinclude -Iusdt -Ivmlinux \
	-D__TARGET_ARCH_$(if $(filter aarch64%,$(MACHINE)),arm64,x86) \
	-idirafter /usr/include/$(firstword $(subst -, ,$(MACHINE)))-linux-gnu
LIBS := -Wl,--as-needed -lbpf -lelf -lz -lm -pthread

ifeq ($(V),1)
say :=
else
say = @printf '  %-6s %s\n' $(1) $@;
endif

MAINS := $(wildcard userspace/cli/tracer.c userspace/cli/trace2json.c)
PROGRAMS := $(basename $(notdir $(MAINS)))
SOURCES := $(filter-out $(MAINS),$(wildcard userspace/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))

.PHONY: all unit-tests test clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE) -c $< -o $@

# Vector loads of fields that were just stored one by one stall the per-event paths.
$(BUILD)/userspace/timeline/%.o $(BUILD)/userspace/capture/%.o: COMPILE += -fno-tree-slp-vectorize

$(BUILD)/bpf/tracer.bpf.o: bpf/tracer.bpf.c
	@mkdir -p $(@D)
	$(call say,BPF) $(CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@

# Linking drops the DWARF, which the kernel does not need, and keeps the BTF.
$(BUILD)/generated/tracer.skel.h: $(BUILD)/bpf/tracer.bpf.o
	@mkdir -p $(@D)
	$(call say,SKEL) $(BPFTOOL) gen object $(BUILD)/bpf/linked.o $< && \
		$(BPFTOOL) gen skeleton $(BUILD)/bpf/linked.o name tracer_bpf >$@

$(BUILD)/generated/syscall_names.h:
	@mkdir -p $(@D)
	$(call say,GEN) $(CC) -dM -E -include asm/unistd.h - </dev/null | \
		sed -n 's/^#define __NR_\([a-z0-9_]*\) .*/[__NR_\1] = "\1",/p' | sort >$@

$(BUILD)/userspace/record/kernel.o: $(BUILD)/generated/tracer.skel.h
$(BUILD)/userspace/record/waits.o: $(BUILD)/generated/syscall_names.h

$(BUILD)/stages.a: $(OBJECTS)
	$(call say,AR) rm -f $@ && $(AR) qcs $@ $^

$(PROGRAMS): %: $(BUILD)/userspace/cli/%.o $(BUILD)/stages.a
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(BUILD)/stages.a
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -lcmocka -o $@

$(BUILD)/tests/programs/make_capture: %: %.o $(BUILD)/tests/unit/capture_script.o \
		$(BUILD)/tests/unit/random_script.o $(BUILD)/stages.a
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

unit-tests: $(UNIT_TESTS) $(BUILD)/tests/programs/make_capture

test: all unit-tests
	@tests/run

clean:
	rm -rf $(BUILD) tracer trace2json

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
