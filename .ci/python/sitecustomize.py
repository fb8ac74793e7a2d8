"""Python reads this as each of CI's several hundred processes starts."""

import atexit
import gc

# Importing torch makes millions of objects that live for ever. Searching them for garbage, as they
# are made and again at exit, takes a quarter of a short process's time.
gc.set_threshold(100_000, 50, 100)
atexit.register(gc.freeze)
