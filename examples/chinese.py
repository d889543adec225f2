"""Chinese needs no settings: python examples/chinese.py TABLE TEXT_COLUMN [ATTRIBUTE_COLUMN ...]"""

import sys

from accelerate import PartialState

from hf_seqgan import SeqGAN

table, text_column, *attribute_columns = sys.argv[1:]
gan = SeqGAN.fit(table, text_column=text_column, attribute_columns=attribute_columns, output_dir="runs/chinese-example")

if PartialState().is_main_process:
    print(*gan.sample(8, seed=0), sep="\n")
