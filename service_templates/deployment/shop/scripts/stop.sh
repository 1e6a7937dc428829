echo "stop $url" >&2
