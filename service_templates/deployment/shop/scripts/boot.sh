echo "boot 192.0.2.$number" >&2
echo "{\"address\": \"192.0.2.$number\"}"
