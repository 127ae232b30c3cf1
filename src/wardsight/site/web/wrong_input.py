"""Wrong input to a route is answered with status 422, and one line that is fit to show."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.responses import JSONResponse

from wardsight.core.errors import InputError


def answer_wrong_input(app: FastAPI) -> None:
    """Add the handlers of wrong input to an application."""

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        """Answer with one line, which leaves out the input, since that may be a password."""
        first = error.errors()[0]
        if isinstance(error.body, bytes):
            return refused(request, InputError("send the body as JSON, with Content-Type: application/json"))
        return refused(request, InputError(f"{'.'.join(map(str, first['loc'][1:] or first['loc']))}: {first['msg']}"))

    @app.exception_handler(InputError)
    @app.exception_handler(UnicodeEncodeError)  # JSON can hold half of a surrogate pair
    def refused(_: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, 422)
