"""Publishing over MQTT. `Publisher` is the way in."""

from stream_engine.outputs.mqtt.publisher import Publisher

__all__ = ["Publisher"]
