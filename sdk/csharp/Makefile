# make        Throng.dll and the samples, with Mono's compiler, into $(BUILD)
# make test   the tests that need no relay
# make fuzz   mutated messages against the cell's decoder, for FUZZTIME seconds

BUILD ?= ../../build/csharp
FUZZTIME ?= 300
FUZZSEED ?= 1
VECTORS ?= ../../testdata/vectors.txt
MCS := mcs -warn:4 -warnaserror -debug -optimize

.PHONY: all unity test fuzz

all: $(BUILD)/SampleCell.exe $(BUILD)/SamplePlayer.exe

unity: $(BUILD)/Throng.Unity.dll

test: $(BUILD)/Throng.Tests.exe
	timeout 300 mono --debug $< $(VECTORS)

fuzz: $(BUILD)/Throng.Tests.exe
	mono --debug $< $(VECTORS) $(FUZZTIME) $(FUZZSEED)

$(BUILD)/Throng.dll: $(wildcard Runtime/*.cs Runtime/*/*.cs)
	@mkdir -p $(@D)
	$(MCS) -target:library -out:$@ $^

$(BUILD)/UnityEngine.dll: Tests~/UnityEngine.cs
	@mkdir -p $(@D)
	$(MCS) -target:library -out:$@ $^

$(BUILD)/SampleCell.exe: Samples~/Cell/SampleCell.cs
$(BUILD)/SamplePlayer.exe: Samples~/Player/SamplePlayer.cs
$(BUILD)/Throng.Tests.exe: $(filter-out %/UnityEngine.cs,$(wildcard Tests~/*.cs)) $(BUILD)/Throng.Unity.dll $(BUILD)/UnityEngine.dll

$(BUILD)/Throng.Unity.dll: $(wildcard Unity/*.cs) $(BUILD)/Throng.dll $(BUILD)/UnityEngine.dll
	$(MCS) -target:library -out:$@ $(addprefix -r:,$(filter %.dll,$^)) $(filter %.cs,$^)

$(BUILD)/%.exe: $(BUILD)/Throng.dll
	$(MCS) -out:$@ $(addprefix -r:,$(filter %.dll,$^)) $(filter %.cs,$^)
