# `make` leaves ./tracer and ./trace2json here and all else in build/. V=1 shows the commands.

CFLAGS ?= -O2 -g
CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
BUILD ?= build

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
INCLUDES := -Iuserspace -Iinclude -Iusdt -isystem $(BUILD)/bpf
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP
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
