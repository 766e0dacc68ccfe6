"""Prints the OpenAPI document: `python -m shopsync.api.openapi > openapi/openapi.json`."""

import json

from shopsync.api.app import openapi_document

if __name__ == "__main__":
    print(json.dumps(openapi_document(), indent=2))
