"""A loopback proxy that sheds calls to the API server as an overloaded one does."""

import asyncio
import contextlib
import random
import ssl
import threading

import aiohttp
import yaml
from aiohttp import web

from twiceshy.sandbox.processes import LOOPBACK, free_port

_PASSED_ON = ("Authorization", "Accept", "Content-Type", "User-Agent")


@contextlib.contextmanager
def shedding(stack, folder, share):
    """Yields the operator's kubeconfig by way of the proxy, and a list of the methods of the calls that were shed."""
    dice, shed, port = random.Random(1), [], free_port()
    tls = ssl.create_default_context(cafile=stack.plane.ca_file)

    async def relay(request):
        body = await request.read()
        if dice.random() < share:
            shed.append(request.method)
            return web.Response(status=429, text="Too many requests", headers={"Retry-After": "1"})
        headers = {name: request.headers[name] for name in _PASSED_ON if name in request.headers}
        url = stack.plane.url + request.raw_path
        async with (
            aiohttp.ClientSession() as session,
            session.request(request.method, url, data=body or None, headers=headers, ssl=tls) as answer,
        ):
            response = web.StreamResponse(status=answer.status, headers={"Content-Type": answer.content_type})
            await response.prepare(request)
            async for piece in answer.content.iter_any():
                await response.write(piece)
            return response

    config = yaml.safe_load(stack.plane.kubeconfig.with_stem("operator").read_text())
    config["clusters"][0]["cluster"] = {"server": f"http://{LOOPBACK}:{port}"}
    (folder / "kubeconfig").write_text(yaml.safe_dump(config))
    with asyncio.Runner() as running:
        loop = running.get_loop()
        runner = web.ServerRunner(web.Server(relay, handler_cancellation=True, loop=loop), shutdown_timeout=1)
        running.run(runner.setup())
        running.run(web.TCPSite(runner, LOOPBACK, port).start())
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield folder / "kubeconfig", shed
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            running.run(runner.cleanup())
