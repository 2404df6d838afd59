"""Puts perfdb's two cached files into the package, so that the first command is as fast as the second."""

import shutil
import sys

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Prebuild(BuildHookInterface):
    def initialize(self, version, build_data):
        sys.path.insert(0, self.root)
        from perfdb import cache
        from perfdb.charts.runtime import runtime
        from perfdb.storage.database import empty_database

        shutil.rmtree(cache.PREBUILT, ignore_errors=True)
        cache.folders = lambda: [cache.PREBUILT]
        empty_database()
        runtime()
        build_data["artifacts"].append("perfdb/prebuilt")
