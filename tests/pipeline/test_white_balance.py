from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfviewer.editing.apply import apply_edits, white_balance
from lfviewer.editing.edits import Edits, Tone
from lfviewer.editing.layers import Layer
from lfviewer.errors import InputError
from lfviewer.jobs import Remark, finish
from lfviewer.lightfield import LightField
from lfviewer.pipeline import Pipeline, white_balance_job
from tests.synthetic import painted


def flat(*colour):
    return LightField(np.full((3, 3, 12, 16, 3), colour, np.uint8))


def cast(pipeline):
    return np.ptp(pipeline.view((1, 1))[5, 5].astype(int))


@given(st.floats(-0.9, 0.9), st.floats(-0.9, 0.9))
def test_it_finds_the_opposite_of_a_cast(temperature, tint):
    tinted = apply_edits(flat(140, 140, 140), Edits(tone=Tone(0, temperature, tint)))
    found = white_balance(tinted, 0, 11)
    assert (found.temperature, found.tint) == pytest.approx((-temperature, -tint), abs=0.03)
    assert cast(Pipeline.of(tinted).changed(edits=Edits(tone=found))) <= 1


def test_the_present_tone_does_not_matter():
    lf = flat(150, 130, 100)
    toned = Pipeline.of(lf).changed(edits=Edits(tone=Tone(4, 0.5, saturation=-1, hue=90)))
    assert finish(white_balance_job(toned, (5, 5))) == white_balance(lf, 5, 5)


def test_a_layer_balances_what_lies_beneath_it():
    warm = Pipeline.of(flat(120, 120, 120)).changed(edits=Edits(tone=Tone(0.3, 0.4, contrast=0.3)))
    tone = finish(white_balance_job(warm.changed(layers=[Layer(Tone(tint=1))]), (5, 5), layer=0))
    assert cast(warm) > 20
    assert cast(warm.changed(layers=[Layer(tone)])) <= 1


def test_paint_turns_grey_too():
    lf = flat(150, 130, 100)
    warm = Pipeline.of(lf).changed(edits=Edits(tone=Tone(temperature=0.2)))
    pipeline = warm.with_project(painted(warm.project, lf))
    tone = finish(white_balance_job(pipeline, (5, 5)))
    assert cast(pipeline.changed(edits=replace(pipeline.edits, tone=tone))) <= 1


def test_a_vivid_spot_goes_to_the_limit_and_says_so():
    said = []
    tone = finish(white_balance_job(Pipeline.of(flat(200, 60, 0)), (5, 5)), said.append)
    assert tone.temperature == -1
    assert [type(one) for one in said] == [Remark]


@pytest.mark.parametrize(
    ("colour", "pixel", "cause"),
    [
        ((255, 240, 200), (5, 5), "clipped"),
        ((3, 2, 4), (5, 5), "too dark"),
        ((90, 90, 90), (16, 0), "outside the 16×12 picture"),
        ((90, 90, 90), (0, -1), "outside"),
    ],
)
def test_a_spot_that_tells_nothing_is_refused(colour, pixel, cause):
    with pytest.raises(InputError, match=cause):
        white_balance(flat(*colour), *pixel)
