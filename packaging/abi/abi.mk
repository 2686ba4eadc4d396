# The C ABI against its baseline: functions and types from the library's debug information, and the
# constants from the headers, since no function's type mentions them.

ABI_BASELINE := packaging/abi
ABIDW := abidw --exported-interfaces-only --headers-dir include --drop-private-types \
	--drop-undefined-syms --no-architecture --no-elf-needed --no-parameter-names \
	--no-corpus-path --no-comp-dir-path --no-show-locs --short-locs --type-id-style hash

.PHONY: abi-check abi-baseline

$(BUILD)/libthreadshim.abi: $(LIBRARY) FORCE
	@$(ABIDW) --out-file $@ $<

$(BUILD)/constants.txt: $(LIBRARY) FORCE
	@packaging/abi/constants.sh $(filter %.h,$(HEADERS)) >$@

abi-check: $(BUILD)/libthreadshim.abi $(BUILD)/constants.txt ## compare the C ABI with its baseline
	@same=true; \
	abidiff --harmless $(ABI_BASELINE)/libthreadshim.abi $(BUILD)/libthreadshim.abi || same=false; \
	diff -U0 $(ABI_BASELINE)/constants.txt $(BUILD)/constants.txt || same=false; \
	$$same || { echo 'The ABI changed. If it only grew, run `make abi-baseline`.' >&2; exit 1; }

abi-baseline: $(BUILD)/libthreadshim.abi $(BUILD)/constants.txt ## renew the baseline of the C ABI
	cp $^ $(ABI_BASELINE)
