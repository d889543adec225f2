"""New rows with chosen labels, from the built-in synthetic corpus: python examples/attributes.py"""

from accelerate import PartialState

from hf_seqgan import SeqGAN

gan = SeqGAN.fit(output_dir="runs/attributes-example")

if PartialState().is_main_process:
    rows = gan.sample(8, attributes={"will": "excellent"}, balance="cognition", unique=True, seed=0)
    for row in rows:
        print(f"[cognition: {row['cognition']}] {row['text']}")
