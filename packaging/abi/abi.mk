# The C ABI against its baseline.

.PHONY: abi-describe abi-check abi-baseline

abi-describe: $(LIBRARY)
	@packaging/abi/describe.sh $< $(BUILD)

abi-check: abi-describe ## compare the C ABI with its baseline
	@same=true; \
	abidiff --harmless packaging/abi/libthreadshim.abi $(BUILD)/libthreadshim.abi || same=false; \
	diff -U0 packaging/abi/constants.txt $(BUILD)/constants.txt || same=false; \
	$$same || { echo 'The ABI changed. If it only grew, run `make abi-baseline`.' >&2; exit 1; }

abi-baseline: abi-describe ## renew the baseline of the C ABI
	cp $(BUILD)/libthreadshim.abi $(BUILD)/constants.txt packaging/abi
