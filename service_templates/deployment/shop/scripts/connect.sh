echo "connect $client to $url" >&2
