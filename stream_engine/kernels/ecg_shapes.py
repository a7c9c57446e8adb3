"""Running templates of a heart's beats, and how a beat's shape differs from the normal one.

Every feature is a ratio or a correlation, so that neither polarity nor gain matters.
"""

import math

import numpy as np

from stream_drivers.jit import kernel, vector_kernel
from stream_engine.kernels.cycle import Record, clip, record
from stream_engine.kernels.ecg_filter import RING
from stream_engine.kernels.network import Floats32

TEMPLATES = 8
LENGTH, CENTRE = 64, 36  # samples in a beat, and the one at its peak
P_WAVE, QRS, ST = 6, 22, 46  # where the parts begin
P_LENGTH, QRS_LENGTH, ST_LENGTH = 16, 32, 16
SLIDE = 2  # samples by which a beat may be moved to fit the normal template
ALIKE = 0.1  # the greatest `difference` of a beat from its own template
SHAPE = 22  # features
UNLIKE, EXCESS, NOVELTY, MURMUR = range(4)  # those that are also read by name
SHAPES = record(
    ("strip", "f4", LENGTH + 2 * SLIDE + 4),  # the samples around the beat
    ("beat", "f4", LENGTH),
    ("beat_size", "f8"),
    ("beat_width", "f8"),
    ("templates", "f4", (TEMPLATES, LENGTH)),
    ("size", "f8", TEMPLATES),  # the sum of squares over the QRS complex
    ("width", "f8", TEMPLATES),
    ("count", "f8", TEMPLATES),  # of its beats, fading
    ("early", "f8", TEMPLATES),  # the mean log of its beats' intervals over the usual interval
    ("p_wave", "f8", TEMPLATES),  # how steadily a P wave comes before them
    ("normal", "i8"),
    ("usual", "f8"),  # the log of a normal beat's usual `difference`
    ("novelty", "f8"),  # how unlike any template the latest beats are
)


@vector_kernel
def _dot(a: Floats32, b: Floats32, count: int) -> float:
    total = np.float32(0)
    for i in range(count):
        total += a[i] * b[i]
    return float(total)


@vector_kernel
def _moments(a: Floats32, b: Floats32, count: int) -> tuple[float, float, float]:
    """The sums of a², b² and ab, about the means."""
    sum_a = sum_b = aa = bb = ab = np.float32(0)
    for i in range(count):
        sum_a, sum_b = sum_a + a[i], sum_b + b[i]
        aa, bb, ab = aa + a[i] * a[i], bb + b[i] * b[i], ab + a[i] * b[i]
    mean_a, mean_b = float(sum_a) / count, float(sum_b) / count
    return max(aa - sum_a * mean_a, 1e-12), max(bb - sum_b * mean_b, 1e-12), ab - sum_a * mean_b


@kernel
def _correlation(a: Floats32, b: Floats32, count: int) -> float:
    aa, bb, ab = _moments(a, b, count)
    return clip(ab / math.sqrt(aa * bb), 1.0)


@kernel
def _difference(size_a: float, size_b: float, product: float) -> float:
    """0 for the same shape and size, 1 for unrelated ones, and 2 for opposites."""
    return max(1 - 2 * product / (size_a + size_b + 1e-12), 0.0)


@vector_kernel
def _cut(shapes: Record, offset: float) -> None:
    """Read `beat` from `strip`, between its samples, and level its QRS complex on zero."""
    whole = int(offset)
    part, strip, beat = np.float32(offset - whole), shapes.strip[whole:], shapes.beat
    level = np.float32(0)
    for i in range(LENGTH):
        beat[i] = strip[i] + part * (strip[i + 1] - strip[i])
    for i in range(QRS, QRS + QRS_LENGTH):
        level += beat[i]
    for i in range(LENGTH):
        beat[i] -= level / np.float32(QRS_LENGTH)


@kernel
def align(shapes: Record, wave_mv: Floats32, centre: float) -> tuple[float, float]:
    """Cut out the beat near `centre`; return its finer centre and its likeness to the normal."""
    first = round(centre) - CENTRE - SLIDE - 1
    for i in range(len(shapes.strip)):
        shapes.strip[i] = wave_mv[(first + i) % RING]
    normal = shapes.templates[shapes.normal][QRS:]
    offset, likeness, best = centre - CENTRE - first, 0.0, 1
    if shapes.count[shapes.normal]:
        top = -math.inf
        for lag in range(1, 2 * SLIDE + 2):
            fit = _dot(shapes.strip[QRS + lag :], normal, QRS_LENGTH)
            if fit > top:
                top, best = fit, lag
        likeness = _correlation(shapes.strip[QRS + best :], normal, QRS_LENGTH)
        before = _dot(shapes.strip[QRS + best - 1 :], normal, QRS_LENGTH)
        after = _dot(shapes.strip[QRS + best + 1 :], normal, QRS_LENGTH)
        if likeness > 0.7 and top > max(before, after):
            vertex = best + 0.5 * (after - before) / (2 * top - before - after)
            offset += 0.9 * (vertex - offset)  # short of all the way, or the template could wander
    _cut(shapes, offset)
    _measure(shapes)
    return first + CENTRE + offset, likeness


@kernel
def _measure(shapes: Record) -> None:
    """The beat's size, and its width: the log of its size over that of its slope."""
    qrs = shapes.beat[QRS:]
    size = shapes.beat_size = _dot(qrs, qrs, QRS_LENGTH) + 1e-12
    slope = 2 * (size - _dot(qrs, qrs[1:], QRS_LENGTH)) + qrs[QRS_LENGTH] ** 2 - qrs[0] ** 2
    shapes.beat_width = 0.5 * math.log(size / max(slope, 0.003 * size))


@kernel
def _nearest(shapes: Record, size: float) -> tuple[int, float]:
    own, least = 0, 2.0
    for k in range(TEMPLATES):
        product = _dot(shapes.beat[QRS:], shapes.templates[k][QRS:], QRS_LENGTH)
        difference = _difference(size, shapes.size[k], product)
        if k == shapes.normal:
            difference *= 0.6  # so that a twin of the normal template starves
        if difference < least:
            own, least = k, difference
    return own, least


@vector_kernel
def _blend(shapes: Record, own: int, early: float, width: float) -> None:
    """Move a template towards the beat."""
    template, beat = shapes.templates[own], shapes.beat
    steady = _correlation(beat[P_WAVE:], template[P_WAVE:], P_LENGTH) if shapes.count[own] else 0
    shapes.count[own] += 1
    gain = max(1 / shapes.count[own], 0.06)
    for i in range(LENGTH):
        template[i] += np.float32(gain) * (beat[i] - template[i])
    shapes.size[own] = _dot(template[QRS:], template[QRS:], QRS_LENGTH)
    shapes.width[own] += gain * (width - shapes.width[own])
    shapes.early[own] += gain * (early - shapes.early[own])
    shapes.p_wave[own] += gain * (steady - shapes.p_wave[own])


@kernel
def _elect_normal(shapes: Record) -> None:
    """The normal template is common, narrow and on time. In bigeminy it is not just the latest."""
    for k in range(TEMPLATES):
        shapes.count[k] *= 0.995
        normal = shapes.normal
        ratio = shapes.count[k] / (shapes.count[normal] + 1e-9)
        if k != normal and ratio > 0.15:
            narrower = shapes.width[normal] - shapes.width[k]
            later = shapes.early[k] - shapes.early[normal]
            if math.log(ratio) + 2.5 * narrower + 4 * min(later, 0.4) > 0.3 and (
                ratio > 1 or shapes.count[k] > 3
            ):
                shapes.normal = k


@kernel
def _rarest(shapes: Record) -> int:
    rarest = (shapes.normal + 1) % TEMPLATES
    for k in range(TEMPLATES):
        if k != shapes.normal and shapes.count[k] < shapes.count[rarest]:
            rarest = k
    return int(rarest)


@kernel
def describe(shapes: Record, early: float, x: Floats32) -> None:
    """Add the beat to a template, and write its features into `x`, but for `MURMUR`."""
    beat, size, width = shapes.beat, shapes.beat_size, shapes.beat_width
    own, least = _nearest(shapes, size)
    shapes.novelty += 0.15 * (min(least, 0.4) - shapes.novelty)
    if least > ALIKE:
        own = _rarest(shapes)
        shapes.count[own] = 0
    _blend(shapes, own, early, width)
    _elect_normal(shapes)

    n = shapes.normal
    normal, template, normal_size = (
        shapes.templates[n],
        shapes.templates[own],
        shapes.size[n] + 1e-12,
    )
    product = _dot(beat[QRS:], normal[QRS:], QRS_LENGTH)
    difference = _difference(size, normal_size, product)
    log_difference = math.log(difference + 0.004)
    x[UNLIKE] = log_difference
    x[EXCESS] = log_difference - shapes.usual
    x[NOVELTY] = math.sqrt(shapes.novelty)
    if own == n:
        shapes.usual += max(0.05, 1 / shapes.count[n]) * x[EXCESS]
    x[4] = math.sqrt(max(1 - product / math.sqrt(size * normal_size), 0))
    x[5] = clip(0.5 * math.log(size / normal_size), 1.5)
    x[6] = abs(x[5])
    x[7] = clip(width - shapes.width[n], 1.0)
    x[8] = width
    x[9] = math.sqrt(least)
    x[10] = own == n
    x[11] = shapes.count[own] / (shapes.count[own] + 3)
    x[12] = shapes.count[own] / (shapes.count[own] + shapes.count[n])
    x[13] = clip(shapes.early[own] - shapes.early[n], 0.5)
    x[14] = clip(shapes.width[own] - shapes.width[n], 1.0)
    x[15] = math.sqrt(
        _difference(shapes.size[own], normal_size, _dot(template[QRS:], normal[QRS:], QRS_LENGTH))
    )
    x[16] = _correlation(beat[P_WAVE:], normal[P_WAVE:], P_LENGTH)
    x[17] = shapes.p_wave[n]
    x[18] = x[17] * (x[17] - x[16])
    x[19] = _correlation(template[P_WAVE:], normal[P_WAVE:], P_LENGTH) * x[17]
    aa, bb, ab = _moments(beat[ST:], normal[ST:], ST_LENGTH)
    x[20] = math.log(max(aa + bb - 2 * ab, 0) / normal_size + 0.001)
    x[21] = _correlation(beat[ST:], normal[ST:], ST_LENGTH)
