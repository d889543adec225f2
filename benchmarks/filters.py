"""What the filters and the constraints of sampling cost, in CPU time. See docs/sampling.md."""

import argparse
import time
from typing import Any

from measures import print_header, print_row

from hf_seqgan import SeqGAN

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("run", help="A trained text run.")
parser.add_argument("-n", type=int, default=20_000)
parser.add_argument("--words", nargs="*", default=(), help="Each is included, and then excluded.")
args = parser.parse_args()
gan = SeqGAN.from_pretrained(args.run, device="cpu")


def seconds(**settings: Any) -> float:
    times = []
    for seed in range(2):
        start = time.process_time()
        assert len(gan.sample(args.n, seed=seed, **settings)) == args.n
        times.append(time.process_time() - start)
    return min(times)


raw = seconds(raw=True)
print_header("Settings", "Rows a second", "Time against raw=True")
arms: list[dict[str, Any]] = [{}, *({name: [word]} for name in ("include", "exclude") for word in args.words)]
for settings in arms + [{"include": args.words}] * (len(args.words) > 1):
    print_row(settings or "defaults", round(args.n / (taken := seconds(**settings))), f"{taken / raw:.2f}")
