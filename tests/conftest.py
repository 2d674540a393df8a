"""Property tests are seeded and untimed. To hunt with fresh examples: pytest --hypothesis-profile=explore"""

from hypothesis import HealthCheck, settings

untimed = settings(deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("seeded", untimed, derandomize=True)
settings.register_profile("explore", untimed, derandomize=False, max_examples=2000)
settings.load_profile("seeded")
