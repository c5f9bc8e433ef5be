# make           bin/libthrong.so (cell and player) and bin/libthrong-enet.so (the drop-in)
# make windows   bin/windows/throng.dll, its import library and libsodium.dll, with mingw-w64
# make examples  examples/*.c, into $(BUILD)/examples
# make test      every tests/*_test.c, under AddressSanitizer and UBSan
# make fuzz      every tests/*fuzz*.c for FUZZTIME seconds, with clang's libFuzzer
#
# To cross-compile, set CC, and SODIUM_CFLAGS and SODIUM_LIBS. SANITIZE=1 builds the libraries and examples with the
# sanitizers too. Give it its own BIN and BUILD.

BIN ?= ../../bin
BUILD ?= ../../build/c
CFLAGS ?= -O2 -g
CLANG ?= clang
FUZZTIME ?= 300
OPTIMIZE ?= -O1
ENET_CFLAGS ?=
ENET_LIBS ?= -lenet
SODIUM_CFLAGS ?=
SODIUM_LIBS ?= -lsodium
MINGW ?= x86_64-w64-mingw32
# A folder with include/sodium.h and bin/libsodium.dll. `.ci/install libsodium` fetches conda-forge's to here.
WINDOWS_SODIUM ?= ../../build/tools/libsodium-win-64/Library
VECTORS ?= ../../testdata/vectors.txt

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FLAGS := -std=c99 -D_GNU_SOURCE -Wall -Wextra -Wpedantic -Werror -Iinclude -Isrc -fPIC -fvisibility=hidden $(ENET_CFLAGS) $(SODIUM_CFLAGS)
LIBS := $(SODIUM_LIBS) -lm -pthread
# The library stays loaded, because a look-up's thread may outlive its caller.
SHARED = -shared -Wl,-z,nodelete,-soname,$(@F)
RELEASE := $(CFLAGS) $(if $(SANITIZE),$(SANITIZERS))
CHECKED := $(OPTIMIZE) -g $(SANITIZERS)

CELL := $(wildcard src/wire/*.c src/net/*.c src/timeline/*.c src/commands/*.c src/cell/*.c)
WHOLE := $(filter-out src/cell/hmac.c,$(CELL)) $(wildcard src/client/*.c src/peer/*.c src/seal/*.c src/transport/*.c)
DROPIN := $(wildcard src/dropin/*.c)
HEADERS := $(wildcard include/throng/*.h src/*/*.h)
TEST_HEADERS := $(wildcard tests/*.h)
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*_test.c))
FUZZERS := $(patsubst tests/%.c,$(BUILD)/fuzz/%,$(wildcard tests/*fuzz*.c))

objects = $(patsubst src/%.c,$(BUILD)/$(1)/%.o,$(2))

.PHONY: all windows examples test fuzz clean
.SECONDARY:

all: $(BIN)/libthrong.so $(if $(DROPIN),$(BIN)/libthrong-enet.so)

$(BIN)/libthrong.so: $(call objects,release,$(WHOLE))
	@mkdir -p $(@D)
	$(CC) $(RELEASE) $(LDFLAGS) $(SHARED) -o $@ $^ $(LIBS)

# The drop-in names libenet as its own dependency, so that it finds the real functions even
# in a program that loads libenet later, or privately.
$(BIN)/libthrong-enet.so: $(call objects,release,$(CELL) $(DROPIN))
	@mkdir -p $(@D)
	$(CC) $(RELEASE) $(LDFLAGS) $(SHARED) -o $@ $^ -Wl,-Bsymbolic-functions,--no-as-needed $(ENET_LIBS) -ldl -lm -pthread

$(BUILD)/release/%.o: src/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(RELEASE) -c -o $@ $<

WINDOWS_FLAGS := -std=c99 -D_WIN32_WINNT=0x0a00 -Wall -Wextra -Wpedantic -Werror -Iinclude -Isrc -isystem $(WINDOWS_SODIUM)/include
WINDOWS_LIBS := $(WINDOWS_SODIUM)/bin/libsodium.dll -lws2_32 -lbcrypt -static-libgcc

windows: $(BIN)/windows/throng.dll $(BIN)/windows/libsodium.dll

$(BIN)/windows/throng.dll: $(call objects,windows,$(WHOLE))
	@mkdir -p $(@D)
	$(MINGW)-gcc $(CFLAGS) -shared -Wl,--out-implib,$(@D)/throng.lib -o $@ $^ $(WINDOWS_LIBS)

$(BIN)/windows/libsodium.dll: $(WINDOWS_SODIUM)/bin/libsodium.dll
	@mkdir -p $(@D)
	cp $< $@

$(WINDOWS_SODIUM)/bin/libsodium.dll:
	$(error $@ is missing: run `.ci/install libsodium`, or set WINDOWS_SODIUM)

$(BUILD)/windows/%.o: src/%.c $(HEADERS) | $(WINDOWS_SODIUM)/bin/libsodium.dll
	@mkdir -p $(@D)
	$(MINGW)-gcc $(WINDOWS_FLAGS) -DTHRONG_EXPORTS $(CFLAGS) -c -o $@ $<

# One of tests/ for a cross-compiled library, where there are no sanitizers.
$(BUILD)/windows/%.exe: tests/%.c $(call objects,windows,$(WHOLE))
	$(MINGW)-gcc $(WINDOWS_FLAGS) $(CFLAGS) -o $@ $^ $(WINDOWS_LIBS)

$(BUILD)/release/%_test: tests/%_test.c $(call objects,release,$(WHOLE))
	$(CC) $(FLAGS) $(RELEASE) $(LDFLAGS) -o $@ $^ $(LIBS)

examples: $(EXAMPLES)

EXAMPLE_LIBS = -lthrong
$(BUILD)/examples/enet_%: EXAMPLE_LIBS = $(ENET_LIBS)
$(BUILD)/examples/enet_server_aoi: EXAMPLE_LIBS = -lthrong-enet $(ENET_LIBS)

$(BUILD)/examples/%: examples/%.c $(wildcard examples/*.h) | all
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(RELEASE) $(LDFLAGS) -o $@ $< -L$(BIN) -Wl,-rpath,$(abspath $(BIN)) $(EXAMPLE_LIBS) -lm

# Tests and fuzz targets link an archive, so that they reach what the libraries hide.
test: $(TESTS)
	@set -e; for test in $^; do echo "== $$test"; $$test $(VECTORS); done

$(BUILD)/checked/%.o: src/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CHECKED) -c -o $@ $<

$(BUILD)/checked/libthrong.a: $(call objects,checked,$(WHOLE))
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/tests/%: tests/%.c $(BUILD)/checked/libthrong.a $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CHECKED) -o $@ $< $(BUILD)/checked/libthrong.a $(ENET_LIBS) $(LIBS)

fuzz: $(FUZZERS)
	@set -e; for fuzzer in $^; do echo "== $$fuzzer"; mkdir -p $$fuzzer.corpus; \
		$$fuzzer -max_total_time=$(FUZZTIME) -verbosity=0 -print_final_stats=1 -artifact_prefix=$$fuzzer. $$fuzzer.corpus; done

$(BUILD)/fuzzed/%.o: src/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(CLANG) $(FLAGS) $(CHECKED) -fsanitize=fuzzer-no-link -c -o $@ $<

$(BUILD)/fuzzed/libthrong.a: $(call objects,fuzzed,$(WHOLE))
	$(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/fuzz/%: tests/%.c $(BUILD)/fuzzed/libthrong.a $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(CLANG) $(FLAGS) $(CHECKED) -fsanitize=fuzzer -o $@ $< $(BUILD)/fuzzed/libthrong.a $(LIBS)

clean:
	$(RM) -r $(BUILD) $(BIN)/libthrong.so $(BIN)/libthrong-enet.so $(BIN)/windows
