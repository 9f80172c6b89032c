from shared.services import Service


async def test_health_waits_for_all_six_services(api, jobs):
    for service in set(Service) - {Service.DEBUG}:
        jobs.bus.mark_alive(service)
    response = await api.get("/healthz")
    assert (response.status_code, response.json()["services"]["debug_worker"]) == (503, False)
    assert "debug_worker is not running" in (await api.get("/")).text
    jobs.bus.mark_alive(Service.DEBUG)
    assert (await api.get("/healthz")).status_code == 200
    assert (await api.head("/healthz")).status_code == 200
