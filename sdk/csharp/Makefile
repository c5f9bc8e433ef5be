# make        Throng.dll and the samples, with Mono's compiler, into $(BUILD)
# make test   the tests that need no relay
# make fuzz   mutated input against each parser, for FUZZTIME seconds each
#
# With RUNTIME=dotnet, the .NET 8 SDK builds the library for .NET Standard 2.1, and programs for .NET 8.
# DRIVER names the source of a test program that uses the library's internals, for "make driver".

RUNTIME ?= mono
BUILD ?= ../../build/$(if $(filter dotnet,$(RUNTIME)),dotnet,csharp)
FUZZTIME ?= 300
FUZZSEED ?= 1
VECTORS ?= ../../testdata/vectors.txt

ifeq ($(RUNTIME),dotnet)
SDK := $(or $(dir $(realpath $(shell command -v dotnet))),$(error the .NET 8 SDK's dotnet is not on the PATH))
# The compiler runs for seconds, too few to repay profiling itself or a collector on every core.
CSC := DOTNET_TieredPGO=0 DOTNET_gcServer=0 dotnet $(lastword $(wildcard $(SDK)sdk/8.*/Roslyn/bincore/csc.dll)) -nologo -nostdlib -langversion:9 -warnaserror -optimize
LIBRARY := $(CSC) -target:library -r:$(lastword $(wildcard $(SDK)packs/NETStandard.Library.Ref/*/ref/netstandard2.1/netstandard.dll))
PROGRAM := $(CSC) $(addprefix -r:,$(wildcard $(lastword $(wildcard $(SDK)packs/Microsoft.NETCore.App.Ref/8.*))/ref/net8.0/*.dll))
CONFIGURE = echo '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}}}' >$(basename $@).runtimeconfig.json
RUN := dotnet
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT := 1
else
PROGRAM := mcs -warn:4 -warnaserror -debug -optimize
LIBRARY := $(PROGRAM) -target:library
RUN := mono --debug
endif

.PHONY: all unity test fuzz driver

all: $(BUILD)/SampleCell.exe $(BUILD)/SamplePlayer.exe

unity: $(BUILD)/Throng.Unity.dll

driver: $(BUILD)/Throng.Driver.exe

test: $(BUILD)/Throng.Tests.exe
	timeout 300 $(RUN) $< $(VECTORS)

fuzz: $(BUILD)/Throng.Tests.exe
	$(RUN) $< $(VECTORS) $(FUZZTIME) $(FUZZSEED)

$(BUILD)/Throng.dll: $(wildcard Runtime/*.cs Runtime/*/*.cs)
	@mkdir -p $(@D)
	$(LIBRARY) -out:$@ $^

$(BUILD)/UnityEngine.dll: Tests~/UnityEngine.cs
	@mkdir -p $(@D)
	$(LIBRARY) -out:$@ $^

$(BUILD)/SampleCell.exe: Samples~/Cell/SampleCell.cs
$(BUILD)/SamplePlayer.exe: Samples~/Player/SamplePlayer.cs
$(BUILD)/Throng.Driver.exe: $(DRIVER)
$(BUILD)/Throng.Tests.exe: $(filter-out %/UnityEngine.cs,$(wildcard Tests~/*.cs)) $(BUILD)/Throng.Unity.dll $(BUILD)/UnityEngine.dll

$(BUILD)/Throng.Unity.dll: $(wildcard Unity/*.cs) $(BUILD)/Throng.dll $(BUILD)/UnityEngine.dll
	$(LIBRARY) -out:$@ $(addprefix -r:,$(filter %.dll,$^)) $(filter %.cs,$^)

$(BUILD)/%.exe: $(BUILD)/Throng.dll
	$(PROGRAM) -out:$@ $(addprefix -r:,$(filter %.dll,$^)) $(filter %.cs,$^)
	$(CONFIGURE)
