import numpy as np
import pytest

from stream_drivers.errors import UserError
from stream_drivers.files import find, read
from tests.drivers.files import made

LEADS = np.random.default_rng(0).integers(-127, 128, (3, 101))


@pytest.mark.parametrize("layout", [16, 24, 32, 61, 80, 212])
def test_every_lead_of_every_format(tmp_path, layout):
    leads = LEADS * (1 if layout == 80 else 16)
    header = made.wfdb(tmp_path, leads, layout)
    record = find(header)[0].leads()
    assert (record.rate_hz, record.names, record.warnings) == (360, ("V1", "V2", "V3"), ())
    assert np.array(record.leads_mv) == pytest.approx((leads - 10) / 200)
    ecg = read(header.with_suffix(".dat"))
    assert ecg.readings["value"].tolist() == record.leads_mv[0].tolist()
    assert (ecg.ecg_hz, ecg.duration_s) == (360, 100 / 360)


def test_missing_samples_and_a_short_file(tmp_path):
    header = made.wfdb(tmp_path, [[1, -32768, 3, 4]])
    (tmp_path / "made.dat").write_bytes((tmp_path / "made.dat").read_bytes()[:-1])
    ecg = read(header)
    assert ecg.readings["t_s"].tolist() == [0, 2 / 360]
    assert ecg.warnings == ("cut off; read up to the cut",)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("made.dat", "gone.dat", "its signal file gone.dat: "),
        ("made.dat", "../made.dat", "outside its own folder"),
        ("dat 16", "dat 310", "format '310'"),
        ("/mV", "/mmHg", "no ECG"),
        (" 360 ", " 0 ", "0 Hz"),
    ],
)
def test_faults_of_the_header(tmp_path, old, new, cause):
    header = made.wfdb(tmp_path, LEADS)
    header.write_text(header.read_text().replace(old, new))
    with pytest.raises(UserError, match=cause):
        read(header)
