"""A longer run of the readers' fuzz test. Usage: python -m benchmarks.fuzz_readers [SECONDS [FIRST_CASE]]"""

import itertools
import sys
import time
import warnings

from tests.readers import fuzz


def main(seconds: int = 60, first_case: int = 0) -> None:
    warnings.simplefilter("error")
    uploads, deadline = fuzz.seeds(), time.monotonic() + seconds
    for case in itertools.count(first_case):
        for upload in uploads:
            fuzz.run(upload, [case])
        if time.monotonic() > deadline:
            print(f"{(case + 1 - first_case) * len(uploads):,} damaged files gave a sound reading or a refusal")
            return


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
