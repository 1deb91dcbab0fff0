# SPDX-License-Identifier: BSD-3-Clause

import pathlib

from spack_repo.builtin.build_systems.python import PythonPackage

from spack.package import *


class PyTailraceConfigurator(PythonPackage):
    """The tailrace command: site profiles, and checks, advice and tuning for the I/O strategies
    of Tailrace."""

    # The clone that holds this recipe. The package attribute `git` names another.
    git = pathlib.Path(__file__).resolve().parents[5].as_uri()

    license("BSD-3-Clause")

    build_directory = "configurator"
    import_modules = ["tailrace_configurator", "tailrace_configurator._native"]

    version("main", branch="main")

    variant("web", default=True, description="The web UI, whose build needs npm's registry")

    depends_on("c", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("py-scikit-build-core@0.11:", type="build")
    depends_on("libyaml")
    depends_on("node-js@20.19:20,22.12:", type="build", when="+web")
    depends_on("npm@10:", type="build", when="+web")

    with default_args(type=("build", "run")):
        depends_on("python@3.11:")
        depends_on("py-darshan@3.4.7:")
        depends_on("py-fastapi@0.115:")
        depends_on("py-httpx@0.27:")
        depends_on("py-pydantic@2.11:")
        depends_on("py-pyyaml@6.0.1:")
        depends_on("py-rich@13.8:")
        depends_on("py-ruamel-yaml@0.18:")
        depends_on("py-typer@0.15.1:")
        depends_on("py-uvicorn@0.30:")

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        env.set("TAILRACE_WEB_UI", "required" if self.spec.satisfies("+web") else "off")
        env.set("npm_config_cache", join_path(self.stage.path, "npm-cache"))

    def test_web(self) -> None:
        """find the web UI"""
        if self.spec.satisfies("~web"):
            raise SkipTest("the package was built with ~web")
        if not list(pathlib.Path(self.prefix).rglob("tailrace_configurator/web/index.html")):
            raise RuntimeError("the web UI is not installed")

    def test_check(self) -> None:
        """find a misspelt key in a strategy"""
        pathlib.Path("strategy.yaml").write_text("raport: report.json\n")
        tailrace = Executable(self.prefix.bin.tailrace)
        printed = tailrace("check", "strategy.yaml", output=str.split, ignore_errors=1)
        check_outputs("unknown key 'raport'", printed)
