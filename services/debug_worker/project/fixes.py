"""Fixes that need no model. Each gives None unless exactly one candidate fits the finding."""

from collections.abc import Callable

from services.debug_worker.files import Files
from services.debug_worker.project.config_fields import fix_config_field
from services.debug_worker.project.imports import fix_import_path, fix_type_import
from services.debug_worker.project.key_fixes import fix_key, fix_level_order, fix_unregistered_scene
from services.debug_worker.project.members import fix_override, fix_property_name
from shared.site.findings import Finding
from shared.site.mirror import Draft

FIXES: dict[str, Callable[[Finding, Files], Draft | None]] = {
    "import_path": fix_import_path,
    "import_type": fix_type_import,
    "property_name": fix_property_name,
    "asset_key": fix_key,
    "register_scene": fix_unregistered_scene,
    "config_field": fix_config_field,
    "override_visibility": fix_override,
    "level_order": fix_level_order,
}
