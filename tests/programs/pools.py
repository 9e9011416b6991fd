"""Makes buffers in threads and in forked processes, and drops them in the main thread."""

import hashlib
import multiprocessing
import zlib
from concurrent.futures import ThreadPoolExecutor


def round_trip(seed: int) -> bytes:
    """zlib allocates without the interpreter's lock, so the threads really overlap."""
    text = b"".join(b"%d," % (i * seed) for i in range(seed * 37 % 20_000))
    return zlib.decompress(zlib.compress(text))


def main() -> None:
    digest = hashlib.sha256()
    with multiprocessing.get_context("fork").Pool(2) as processes:
        for text in processes.imap(round_trip, range(100)):
            digest.update(text)
    with ThreadPoolExecutor(8) as threads:
        for text in threads.map(round_trip, range(300)):
            digest.update(text)
    print(digest.hexdigest())


main()
