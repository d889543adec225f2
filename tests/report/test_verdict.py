import pytest

from hf_seqgan.report.verdict import at_equal_diversity, judge_run


def point(self_bleu, bleu, labels=0.8, error=0.002, **others):
    qualities = {"self_bleu_4": self_bleu, "bleu_4": bleu, "label_accuracy": labels}
    usual = {"unique_rate": 1.0, "copy_rate": 0.0, "near_copy_rate": 0.05, "heldout_nll": 2.0, "length_mean": 9}
    return qualities | {f"error_{key}": error for key in qualities} | usual | others


CURVE = [point(0.6, 0.4, 0.9), point(0.5, 0.35, 0.85), point(0.4, 0.25), point(0.3, 0.1, 0.7)]
REAL = point(0.45, 0.3)
SELECTION = {"steps": 10, "kept_step": 5, "kept": {}}


def verdict(seqgan, mle=CURVE[2], real=REAL, references=500):
    protocol = {"num_references": references, "corpus_repeat_rate": 0}
    return judge_run({"real": real, "mle": mle, "seqgan": seqgan}, {"mle": CURVE, "seqgan": []}, SELECTION, protocol)


def test_mle_is_read_at_the_same_self_bleu():
    found = at_equal_diversity(CURVE, point(0.425, 0.3))
    assert found["bleu_4"]["mle"] == pytest.approx(0.275)
    assert found["bleu_4"]["gain"] == pytest.approx(0.025)
    assert found["label_accuracy"]["gain"] == pytest.approx(-0.0125)


@pytest.mark.parametrize(
    ("seqgan", "outcome"),
    [
        (point(0.5, 0.35, 0.85), "tied"),  # All of it is had by cooling.
        (point(0.5, 0.3, 0.85), "worse"),  # Although both qualities rose.
        (point(0.4, 0.25, 0.85), "better"),
        (point(0.3, 0.2, 0.7), "better"),  # Although both fell.
        (point(0.4, 0.2, 0.9), "mixed"),
        (point(0.4, 0.28, 0.83, error=0.02), "tied"),
        (point(0.68, 0.5, 0.95), "narrower"),
        (point(0.1, 0.02, 0.3), "wider"),
        (point(0.9, 0.6, 1.0), "collapsed"),
        (point(0.3, 0.3, unique_rate=0.05), "collapsed"),  # Very short texts have a low Self-BLEU even when equal.
        (point(0.45, 0.35, near_copy_rate=0.9), "copying"),
    ],
)
def test_outcomes(seqgan, outcome):
    assert verdict(seqgan)["outcome"] == outcome


def test_a_gain_against_a_handful_of_references_is_not_claimed():
    found = verdict(point(0.4, 0.4), references=3)
    assert found["outcome"] == "unknown" and not found["equal_diversity"]
    assert "there are 3" in found["details"][-1] and "noise" not in " ".join(found["details"])


def test_a_win_over_a_poor_mle_model_is_put_in_proportion():
    found = verdict(point(0.4, 0.3), real=point(0.45, 0.7))
    assert found["outcome"] == "better" and "far from real text" in found["details"][-1]


def test_formulaic_real_text_excuses_a_formulaic_generator():
    formulaic = point(0.95, 0.9, near_copy_rate=0.8, unique_rate=0.4)
    assert verdict(formulaic)["warnings"]
    assert not verdict(formulaic, formulaic, formulaic)["warnings"]
