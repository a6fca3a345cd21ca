#!/bin/sh
set -e
call() {
  curl -sS --fail-with-body -w '\n' "${API_URL:-http://127.0.0.1:3000}/api/sessions/$1" \
    -H "Authorization: Bearer ${API_KEY:?set it to an API key}" -H 'Content-Type: application/json' -d "$2"
}

call set '{"SessionKey": "state", "SessionValue": "承認済み", "SavePerUser": true}'
call get '{"SessionKey": "state", "SavePerUser": true}'
call delete '{"SessionKey": "state", "SavePerUser": true}'
