"""What steering does to a run on molecules, beside picking the best of as many of its own samples.

python benchmarks/molecules.py RUN train.smi [drug_likeness|oily] [NAME=VALUE ...]
"""

import ast
import runpy
import sys
import time
from pathlib import Path
from statistics import fmean

from measures import print_header, print_row
from rdkit import Chem, DataStructs, rdBase
from rdkit.Chem import QED, Crippen, rdFingerprintGenerator

from hf_seqgan import SeqGAN

COUNT = 3000

run, file, name, *given = sys.argv[1:]
reward = runpy.run_path(Path(__file__).parents[1] / "examples" / "molecules.py")[name]
rdBase.DisableLog("rdApp.*")
training = Path(file).read_text().split()
known = set(map(Chem.CanonSmiles, training))
fingerprint = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=1024).GetFingerprint
called = []


def counted(texts: list[str]) -> list[float | None]:
    called.extend(texts)
    return reward(texts)


def show(arm: str, texts: list[str], seconds: float | None = None) -> None:
    """New is valid, distinct and not in training. Diversity is 1 - mean Tanimoto similarity."""
    valid = [molecule for molecule in map(Chem.MolFromSmiles, texts) if molecule]
    prints, new = list(map(fingerprint, valid)), set(map(Chem.MolToSmiles, valid)) - known
    similarity = fmean(fmean(DataStructs.BulkTanimotoSimilarity(one, prints)) for one in prints)
    oily = fmean(4 <= Crippen.MolLogP(molecule) <= 5 for molecule in valid)
    figures = len(valid) / len(texts), len(new) / len(texts), fmean(map(QED.qed, valid)), oily, 1 - similarity
    print_row(arm, *(f"{figure:.3f}" for figure in figures), f"{seconds:.0f} s" if seconds else "")


print_header("", "Valid", "New", "QED", "logP 4 to 5", "Diversity", "Time")
gan = SeqGAN.from_pretrained(run)
show("Real", training[:COUNT])
show("Before", gan.sample(COUNT, seed=0)["text"][:])
began = time.perf_counter()
settings = {key: ast.literal_eval(value) for key, value in (item.split("=") for item in given)}
steered = gan.finetune(reward_function=counted, disable_tqdm=True, **settings)
show("Steered", steered.sample(COUNT, seed=0)["text"][:], time.perf_counter() - began)
began = time.perf_counter()
drawn = gan.sample(len(called), unique=True, seed=1)["text"][:]
scored = sorted(((score, text) for text, score in zip(drawn, reward(drawn), strict=True) if score is not None))
show(f"Best {COUNT:,} of {len(drawn):,}", [text for _, text in scored[-COUNT:]], time.perf_counter() - began)
