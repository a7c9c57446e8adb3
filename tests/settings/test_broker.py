import pytest

from stream_drivers.errors import UserError
from stream_engine.outputs.mqtt import Publisher
from stream_engine.settings.broker import PASSWORD_VARIABLE, USERNAME_VARIABLE, BrokerSettings


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("mqtt://pi.local", "mqtt://pi.local:1883"),
        ("MQTTS://me:hunter2@Pi.local/", "mqtts://pi.local:8883"),
        ("mqtt://me:hunter2@x@[::1]:99", "mqtt://[::1]:99"),
    ],
)
def test_what_is_shown_holds_no_password(url, address):
    settings = BrokerSettings(url, password="hunter2")
    assert settings.address == address and "hunter2" not in f"{settings} {settings!r}"


@pytest.mark.parametrize(
    "url",
    [
        *("", "pi:1883", "http://pi", "mqtt://", "mqtt://pi:0", "mqtt://pi:70000", "mqtt://a..b"),
        *("mqtt://my pi", "mqtt://[", "mqtt://me:hunter2#@pi", "mqtt://me:12/hunter2@pi"),
    ],
)
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(UserError, match="URL must be") as error:
        BrokerSettings(url)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("prefix", ["", "a/#", "a+", "$SYS", "/a", "a/", "a\0", "a\n", "a" * 201])
def test_a_bad_prefix_is_refused(prefix):
    with pytest.raises(UserError, match="`prefix`"):
        BrokerSettings("mqtt://pi", prefix)


def test_credentials_come_from_the_url_then_the_settings_then_the_environment(monkeypatch):
    monkeypatch.setenv(USERNAME_VARIABLE, "env")
    monkeypatch.setenv(PASSWORD_VARIABLE, "env word")
    assert BrokerSettings("mqtt://pi").credentials() == ("env", "env word")
    assert BrokerSettings("mqtt://u%40rl@pi", password="key").credentials() == ("u@rl", "key")


def test_certificates_need_tls_and_must_be_readable(tmp_path):
    with pytest.raises(UserError, match="mqtts://"):
        BrokerSettings("mqtt://pi", ca_file="ca.pem")
    with pytest.raises(UserError, match=r"`ca_file` .* No such file"):
        Publisher(BrokerSettings("mqtts://pi", ca_file=str(tmp_path / "ca.pem")))
    with pytest.raises(UserError, match=r"`cert_file` .* PEM"):
        Publisher(BrokerSettings("mqtts://pi", cert_file=__file__))
