"""Running templates of a heart's beats, and how a beat's shape differs from the normal one.

Every feature is a ratio or a correlation, so that neither polarity nor gain matters.
"""

import math

import numpy as np

from stream_drivers.jit import kernel, vector_kernel
from stream_engine.kernels.cycle import Record, clip, record, soft
from stream_engine.kernels.ecg_filter import strip_from
from stream_engine.kernels.network import Floats32

TEMPLATES = 8
LENGTH, CENTRE = 64, 36  # samples in a beat, and the one at its peak
P_WAVE, QRS, T_WAVE, END = 6, 22, 46, 54  # where its parts begin, and where the QRS complex ends
SLIDE = 2  # samples by which a beat may be moved to fit the normal template
ALIKE = 0.1  # the greatest `difference` of a beat from its own template
SHAPE = 25  # features
UNLIKE, EXCESS, NOISINESS, MURMUR = range(4)  # those that are also read by name
# Weights that give a beat's level over its QRS complex, and its slope from end to end.
RAMP = np.arange(LENGTH, dtype=np.float32) - np.float32((QRS + END - 1) / 2)
LEVEL = (np.abs(RAMP) < (END - QRS) / 2).astype(np.float32) / (END - QRS)
SLOPE = np.repeat([-1, 0, 1], [16, LENGTH - 32, 16]).astype(np.float32) / (16 * (LENGTH - 16))
SHAPES = record(
    ("beat", "f4", LENGTH),
    ("beat_size", "f8"),
    ("beat_width", "f8"),
    ("templates", "f4", (TEMPLATES, LENGTH)),
    ("size", "f8", TEMPLATES),  # the sum of squares over the QRS complex
    ("width", "f8", TEMPLATES),
    ("count", "f8", TEMPLATES),  # of its beats, fading
    ("early", "f8", TEMPLATES),  # the mean log of its beats' intervals over the usual interval
    ("p_wave", "f8", TEMPLATES),  # how steadily a P wave comes before them
    ("entry", "f8", TEMPLATES),  # how far from on time its beats come, after another shape
    ("normal", "i8"),
    ("last", "i8"),  # the template of the last beat
    ("streak", "f8"),  # its beats in a row
    ("usual", "f8"),  # the log of a normal beat's usual `difference`
    ("novelty", "f8"),  # how unlike any template the latest beats are
)


@vector_kernel
def _dot(a: Floats32, b: Floats32) -> float:
    """Over the length of `b`. A constant length would be unrolled, and not vectorised."""
    total = np.float32(0)
    for i in range(len(b)):
        total += a[i] * b[i]
    return float(total)


@vector_kernel
def _compare(a: Floats32, b: Floats32) -> tuple[float, float]:
    """The correlation of two P or T waves, and their squared distance, each about its mean."""
    sum_a = sum_b = aa = bb = ab = np.float32(0)
    for i in range(len(b)):
        sum_a, sum_b = sum_a + a[i], sum_b + b[i]
        aa, bb, ab = aa + a[i] * a[i], bb + b[i] * b[i], ab + a[i] * b[i]
    size_a = max(float(aa - sum_a * sum_a / len(b)), 1e-12)
    size_b = max(float(bb - sum_b * sum_b / len(b)), 1e-12)
    product = float(ab - sum_a * sum_b / len(b))
    return clip(product / math.sqrt(size_a * size_b), 1.0), max(size_a + size_b - 2 * product, 0)


@kernel
def _difference(size_a: float, size_b: float, product: float) -> float:
    """0 for the same shape and size, 1 for unrelated ones, and 2 for opposites."""
    return max(1 - 2 * product / (size_a + size_b + 1e-12), 0.0)


@vector_kernel
def _cut(beat: Floats32, strip: Floats32, part: float) -> None:
    """Read a beat from `1 + part` samples into a strip, without mains hum, level or slope."""
    a, d = np.float32((1 - part) / 3.7), np.float32(part / 3.7)
    b, c = np.float32(1.7) * a + d, np.float32(1.7) * d + a  # [1, 1.7, 1] has its null at 54 Hz
    level = slope = np.float32(0)
    for i in range(len(beat)):
        beat[i] = a * strip[i] + b * strip[i + 1] + c * strip[i + 2] + d * strip[i + 3]
    for i in range(len(beat)):
        level += beat[i] * LEVEL[i]
        slope += beat[i] * SLOPE[i]
    for i in range(len(beat)):
        beat[i] -= level + slope * RAMP[i]


@kernel
def _best_shift(strip: Floats32, normal: Floats32, size: float) -> float:
    """The shift, near `SLIDE + 1`, at which a strip best fits a template; NaN if none fits."""
    shift = SLIDE + 1
    before, fit = _dot(strip[shift - 1 :], normal), _dot(strip[shift:], normal)
    after = _dot(strip[shift + 1 :], normal)
    while after > fit and shift <= 2 * SLIDE:
        shift += 1
        before, fit, after = fit, after, _dot(strip[shift + 1 :], normal)
    while before > fit and shift > 1:
        shift -= 1
        before, fit, after = _dot(strip[shift - 1 :], normal), before, fit
    if fit <= max(before, after, 0.4 * size):
        return math.nan
    return shift + 0.5 * (after - before) / (2 * fit - before - after)


@kernel
def align(shapes: Record, f: Record, centre: float) -> tuple[float, float]:
    """Cut out the beat near `centre`; return its finer centre and its likeness to the normal."""
    first = int(centre + 0.5) - CENTRE - SLIDE - 1
    strip, normal = strip_from(f, first - 1), shapes.templates[shapes.normal][QRS:END]
    offset = centre - CENTRE - first
    shift = _best_shift(strip[QRS + 1 :], normal, shapes.size[shapes.normal])
    if not math.isnan(shift):
        offset += 0.9 * (shift - offset)  # short of all the way, or the template could wander
    _cut(shapes.beat, strip[int(offset) :], offset - int(offset))
    _measure(shapes)
    product = _dot(shapes.beat[QRS:END], normal)
    likeness = product / math.sqrt(shapes.beat_size * shapes.size[shapes.normal] + 1e-24)
    return first + CENTRE + offset, likeness


@kernel
def _measure(shapes: Record) -> None:
    """The beat's size, and its width: the log of its size over that of its slope."""
    qrs = shapes.beat[QRS:END]
    size = shapes.beat_size = _dot(qrs, qrs) + 1e-12
    slope = 2 * (size - _dot(shapes.beat[QRS + 1 :], qrs)) + shapes.beat[END] ** 2 - qrs[0] ** 2
    shapes.beat_width = 0.5 * math.log(size / max(slope, 0.003 * size))


@kernel
def _nearest(shapes: Record, size: float) -> tuple[int, float]:
    """The template most like the beat. The normal one is favoured, so that its twins starve."""
    qrs, own = shapes.beat[QRS:END], shapes.normal
    least = 0.6 * _difference(size, shapes.size[own], _dot(qrs, shapes.templates[own][QRS:END]))
    for k in range(TEMPLATES if least > 0.1 * ALIKE else 0):
        difference = _difference(size, shapes.size[k], _dot(qrs, shapes.templates[k][QRS:END]))
        if difference < least:
            own, least = k, difference
    return own, least


@vector_kernel
def _blend(shapes: Record, own: int, early: float, width: float) -> None:
    """Move a template towards the beat."""
    template, beat = shapes.templates[own], shapes.beat
    steady = _compare(beat[P_WAVE:QRS], template[P_WAVE:QRS])[0] if shapes.count[own] else 0
    if own != shapes.last or not shapes.count[own]:
        shapes.entry[own] += (0.3 if shapes.count[own] else 1) * (abs(early) - shapes.entry[own])
        shapes.last, shapes.streak = own, 0
    shapes.streak += 1
    shapes.count[own] += 1
    gain = max(1 / shapes.count[own], 0.06)
    for i in range(len(template)):
        template[i] += np.float32(gain) * (beat[i] - template[i])
    shapes.size[own] = _dot(template[QRS:END], template[QRS:END])
    shapes.width[own] += gain * (width - shapes.width[own])
    shapes.early[own] += gain * (early - shapes.early[own])
    shapes.p_wave[own] += gain * (steady - shapes.p_wave[own])


@kernel
def _elect_normal(shapes: Record) -> None:
    """The normal template is common, narrow and on time. In bigeminy it is not just the latest."""
    for k in range(TEMPLATES):
        shapes.count[k] *= 0.995 * (shapes.count[k] > 1e-6)
        normal = shapes.normal
        ratio = shapes.count[k] / (shapes.count[normal] + 1e-9)
        if k != normal and ratio > 0.15:
            narrower = shapes.width[normal] - shapes.width[k]
            later = shapes.early[k] - shapes.early[normal]
            merit = math.log(ratio) + 2.5 * narrower + 4 * min(later, 0.4)
            if merit > 0.3 and (ratio > 1 or shapes.count[k] > 3):
                shapes.normal = k


@kernel
def _rarest(shapes: Record) -> int:
    rarest = (shapes.normal + 1) % TEMPLATES
    for k in range(TEMPLATES):
        if k != shapes.normal and shapes.count[k] < shapes.count[rarest]:
            rarest = k
    return int(rarest)


@kernel
def _describe_qrs(shapes: Record, own: int, x: Floats32) -> None:
    """The beat's QRS complex against the normal one."""
    n, size = shapes.normal, shapes.beat_size
    normal_size = shapes.size[n] + 1e-12
    product = _dot(shapes.beat[QRS:END], shapes.templates[n][QRS:END])
    x[UNLIKE] = unlike = math.log(_difference(size, normal_size, product) + 0.004)
    x[EXCESS] = unlike - shapes.usual
    if own == n:
        shapes.usual += max(0.05, 1 / shapes.count[n]) * x[EXCESS]
    x[4] = math.sqrt(max(1 - product / math.sqrt(size * normal_size), 0))
    x[5] = clip(0.5 * math.log(size / normal_size), 1.5)
    x[6] = abs(x[5])
    x[7] = clip(shapes.beat_width - shapes.width[n], 1.0)
    x[8] = shapes.beat_width


@kernel
def _describe_template(shapes: Record, own: int, x: Floats32) -> None:
    """The beat's own template against the normal one: how common, early, wide and unlike."""
    n = shapes.normal
    product = _dot(shapes.templates[own][QRS:END], shapes.templates[n][QRS:END])
    x[10] = own == n
    x[11] = shapes.count[own] / (shapes.count[own] + 3)
    x[12] = shapes.count[own] / (shapes.count[own] + shapes.count[n])
    x[13] = clip(shapes.early[own] - shapes.early[n], 0.5)
    x[14] = clip(shapes.width[own] - shapes.width[n], 1.0)
    x[15] = math.sqrt(_difference(shapes.size[own], shapes.size[n] + 1e-12, product))
    x[22] = soft(shapes.entry[own], 0.1) * (own != n)
    x[23] = soft(shapes.streak, 8.0) * (own != n)
    x[24] = shapes.p_wave[own]


@kernel
def _describe_waves(shapes: Record, own: int, x: Floats32) -> None:
    """The P and T waves. A ventricular beat lacks the first, and has its own second."""
    n, beat = shapes.normal, shapes.beat
    normal, template = shapes.templates[n], shapes.templates[own]
    x[16] = _compare(beat[P_WAVE:QRS], normal[P_WAVE:QRS])[0]
    x[17] = shapes.p_wave[n]
    x[18] = x[17] * (x[17] - x[16])
    x[19] = x[17] * (1 if own == n else _compare(template[P_WAVE:QRS], normal[P_WAVE:QRS])[0])
    likeness, distance = _compare(beat[T_WAVE:-2], normal[T_WAVE:-2])
    x[20] = math.log(distance / (shapes.size[n] + 1e-12) + 0.001)
    x[21] = likeness


@kernel
def describe(shapes: Record, early: float, x: Floats32) -> None:
    """Add the beat to a template, and write into `x` all its features but the two of noise."""
    own, least = _nearest(shapes, shapes.beat_size)
    shapes.novelty += 0.15 * (min(least, 0.4) - shapes.novelty)
    x[9] = math.sqrt(least)
    if least > ALIKE:
        own = _rarest(shapes)
        shapes.count[own] = 0
    _blend(shapes, own, early, shapes.beat_width)
    _elect_normal(shapes)
    _describe_qrs(shapes, own, x)
    _describe_template(shapes, own, x)
    _describe_waves(shapes, own, x)
