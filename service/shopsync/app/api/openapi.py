"""Prints the OpenAPI document: `python -m shopsync.app.api.openapi > openapi/openapi.json`."""

import json

from shopsync.app.api.app import openapi_document

if __name__ == "__main__":
    print(json.dumps(openapi_document(), indent=2))
