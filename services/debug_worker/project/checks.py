"""What can be told about a game project without running it, by the code of its findings.

To add a check, write a function from the project's files to its findings, and give it a row here.
"""

from collections.abc import Callable

from services.debug_worker.files import Files
from services.debug_worker.project.config_fields import check_config_fields
from services.debug_worker.project.imports import check_type_imports
from services.debug_worker.project.key_checks import (
    check_animation_keys,
    check_asset_keys,
    check_level_order,
    check_scenes,
)
from services.debug_worker.project.members import check_overrides
from shared.site.findings import Finding

CHECKS: dict[str, Callable[[Files], list[Finding]]] = {
    "ASSET_KEY_CONSISTENCY": check_asset_keys,
    "CONFIG_FIELD_CONSISTENCY": check_config_fields,
    "SCENE_REGISTRATION_CONSISTENCY": check_scenes,
    "ANIMATION_KEY_CONSISTENCY": check_animation_keys,
    "IMPORT_TYPE_KEYWORD": check_type_imports,
    "OVERRIDE_VISIBILITY": check_overrides,
    "LEVEL_ORDER_MISMATCH": check_level_order,
}
