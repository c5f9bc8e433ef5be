# make           bin/libthrong.so (cell and player) and bin/libthrong-enet.so (the drop-in)
# make examples  examples/*.c, into $(BUILD)/examples
# make test      every tests/*_test.c, under AddressSanitizer and UBSan
# make fuzz      every tests/*fuzz*.c for FUZZTIME seconds, with clang's libFuzzer
#
# SANITIZE=1 builds the libraries and examples with the sanitizers too. Give it its own BIN and BUILD.

BIN ?= ../../bin
BUILD ?= ../../build/c
CFLAGS ?= -O2 -g
CLANG ?= clang
FUZZTIME ?= 300
OPTIMIZE ?= -O1
ENET_CFLAGS ?=
ENET_LIBS ?= -lenet
VECTORS ?= ../../testdata/vectors.txt

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FLAGS := -std=c99 -D_GNU_SOURCE -Wall -Wextra -Wpedantic -Werror -Iinclude -Isrc -fPIC -fvisibility=hidden $(ENET_CFLAGS)
RELEASE := $(CFLAGS) $(if $(SANITIZE),$(SANITIZERS))
CHECKED := $(OPTIMIZE) -g $(SANITIZERS)

CELL := $(wildcard src/wire/*.c src/cell/*.c)
CLIENT := $(wildcard src/client/*.c)
DROPIN := $(wildcard src/dropin/*.c)
HEADERS := $(wildcard include/throng/*.h src/*/*.h)
TEST_HEADERS := $(wildcard tests/*.h)
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*_test.c))
FUZZERS := $(patsubst tests/%.c,$(BUILD)/fuzz/%,$(wildcard tests/*fuzz*.c))

objects = $(patsubst src/%.c,$(BUILD)/$(1)/%.o,$(2))

.PHONY: all examples test fuzz clean
.SECONDARY:

all: $(BIN)/libthrong.so $(if $(DROPIN),$(BIN)/libthrong-enet.so)

$(BIN)/libthrong.so: $(call objects,release,$(CELL) $(CLIENT))
	@mkdir -p $(@D)
	$(CC) $(RELEASE) $(LDFLAGS) -shared -Wl,-soname,$(@F) -o $@ $^ $(ENET_LIBS) -lm

# The drop-in names libenet as its own dependency, so that it finds the real functions even
# in a program that loads libenet later, or privately.
$(BIN)/libthrong-enet.so: $(call objects,release,$(CELL) $(DROPIN))
	@mkdir -p $(@D)
	$(CC) $(RELEASE) $(LDFLAGS) -shared -Wl,-soname,$(@F) -o $@ $^ -Wl,-Bsymbolic-functions,--no-as-needed $(ENET_LIBS) -ldl -pthread

$(BUILD)/release/%.o: src/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(RELEASE) -c -o $@ $<

examples: $(EXAMPLES)

EXAMPLE_LIBS = -lthrong
$(BUILD)/examples/enet_%: EXAMPLE_LIBS =
$(BUILD)/examples/enet_server_aoi: EXAMPLE_LIBS = -lthrong-enet

$(BUILD)/examples/%: examples/%.c $(wildcard examples/*.h) | all
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(RELEASE) $(LDFLAGS) -o $@ $< -L$(BIN) -Wl,-rpath,$(abspath $(BIN)) $(EXAMPLE_LIBS) $(ENET_LIBS) -lm

# Tests and fuzz targets link an archive, so that they reach what the libraries hide.
test: $(TESTS)
	@set -e; for test in $^; do echo "== $$test"; $$test $(VECTORS); done

$(BUILD)/checked/%.o: src/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CHECKED) -c -o $@ $<

$(BUILD)/checked/libthrong.a: $(call objects,checked,$(CELL) $(CLIENT))
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/tests/%: tests/%.c $(BUILD)/checked/libthrong.a $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CHECKED) -o $@ $< $(BUILD)/checked/libthrong.a $(ENET_LIBS) -lm

fuzz: $(FUZZERS)
	@set -e; for fuzzer in $^; do echo "== $$fuzzer"; mkdir -p $$fuzzer.corpus; \
		$$fuzzer -max_total_time=$(FUZZTIME) -verbosity=0 -print_final_stats=1 -artifact_prefix=$$fuzzer. $$fuzzer.corpus; done

$(BUILD)/fuzzed/%.o: src/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(CLANG) $(FLAGS) $(CHECKED) -fsanitize=fuzzer-no-link -c -o $@ $<

$(BUILD)/fuzzed/libthrong.a: $(call objects,fuzzed,$(CELL) $(CLIENT))
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/fuzz/%: tests/%.c $(BUILD)/fuzzed/libthrong.a $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(CLANG) $(FLAGS) $(CHECKED) -fsanitize=fuzzer -o $@ $< $(BUILD)/fuzzed/libthrong.a $(ENET_LIBS) -lm

clean:
	$(RM) -r $(BUILD) $(BIN)/libthrong.so $(BIN)/libthrong-enet.so
