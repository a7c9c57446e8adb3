# A Pi beside the trainer that publishes to Home Assistant's Mosquitto add-on.
# Each athlete turns up as a device under Settings > Devices & services > MQTT.
#
#   read -rs MQTT_PASSWORD && export MQTT_PASSWORD
#   stream-engine service install

athletes:
  me:
    name: Me                  # the device's name in Home Assistant
    sensors:                  # from `stream-engine scan`
      - address: "AA:BB:CC:DD:EE:01"
      - address: "AA:BB:CC:DD:EE:02"
    thresholds:               # without these, the zones and the load are unknown
      ftp_w: 220
      hr_threshold_bpm: 165

broker:
  url: mqtt://homeassistant.local   # mqtts:// once the add-on has a certificate
  username: gateway                 # a Home Assistant user made for the purpose
  password: ${MQTT_PASSWORD}
  # commands: true                  # lets automations pause, skip or ease a plan
