"""Import Hindsight's client without building a validator for each of its hundreds of calls and models.

We make seven of those calls, with typed arguments. This saves 9 MiB, and most of a second at each start. Answers are
still validated: a model is built when it is first used.
"""

import pydantic

_validate_call = pydantic.validate_call
pydantic.validate_call = lambda call: call  # type: ignore[assignment]
pydantic.BaseModel.model_config["defer_build"] = True
try:
    from hindsight_client import Hindsight
    from hindsight_client_api.exceptions import ApiException, NotFoundException
finally:
    pydantic.validate_call = _validate_call
    del pydantic.BaseModel.model_config["defer_build"]

__all__ = ["ApiException", "Hindsight", "NotFoundException"]
