"""The daemon's metrics as Prometheus sees them, and the files in deploy/ that use them."""

import json
import re
import signal
from contextlib import closing

import pytest

from tests.support.module import write_module
from tests.support.prometheus import PROGRAMS, SHIPPED, Prometheus, get, promtool
from tests.support.user import ROOT, wait_until

needs_prometheus = pytest.mark.skipif(not PROGRAMS.exists(), reason="tests/run has not unpacked Prometheus")

DASHBOARD = ROOT / "deploy/grafana/d4r.json"
BENCH = ("bench", "--engine=Q", "--render=32x18", "--output=64x36", "--json")
UNTIMED_FRAMES, STAGED_FRAMES = 2, 5  # of a bench on the CPU
MAX_NAMES = 32


def start(user):
    """Returns the address of the metrics."""
    user.start_daemon("cpu", "--metrics=127.0.0.1:0")
    return user.json("status")["metrics_address"]


def values(user, name, by, **labels):
    samples = user.json("metrics")["metrics"]
    return {
        sample["labels"][by]: sample["value"]
        for sample in samples
        if sample["name"] == name and labels.items() <= sample["labels"].items()
    }


def load_module(user):
    """A copy of one of M's own kernels. Returns its id."""
    folder = write_module(user.folder / "module", user.json("status")["target"])
    user.run("module", "load", folder)
    return user.json("module", "list")["in_service"][0]["id"]


def names_in(text):
    return set(re.findall(r"\bd4r_\w+", text))


def test_the_samples_are_the_lines_of_the_text(user):
    start(user)
    user.run(*BENCH, "--frames=1")
    wait_until(lambda: not user.json("status")["clients"])
    lines = dict(line.rsplit(" ", 1) for line in user.run("metrics").splitlines() if line[0] != "#")
    samples = {}
    for sample in user.json("metrics")["metrics"]:
        labels = ",".join(f"{name}={json.dumps(value)}" for name, value in sample["labels"].items())
        samples[sample["name"] + (f"{{{labels}}}" if labels else "")] = sample["value"]
    assert list(samples) == list(lines)
    frames = [series for series in lines if re.match(r"d4r_(game_)?(frames|device_seconds)", series)]
    assert [samples[each] for each in frames] == pytest.approx([float(lines[each]) for each in frames])
    assert samples['d4r_device_seconds_bucket{engine="Q",le="+Inf"}'] > 0


def test_modules_and_caches_are_counted_and_every_name_in_use_exists(user):
    start(user)
    user.run("warm", "--engine=M", "--output=34x22", "--render=20x12")
    user.run(*BENCH, "--frames=1")
    game = user.game("M")
    game.run_frame()
    module = load_module(user)
    game.run_frame()
    game.run_frame()
    assert values(user, "d4r_module_in_service", "module") == {module: 1}
    user.run("module", "rollback")
    game.run_frame()
    assert values(user, "d4r_module_in_service", "module") == {module: 0}
    assert values(user, "d4r_module_device_seconds_count", "module") == {module: 2}
    assert values(user, "d4r_game_frames_total", "engine", game="game") == {
        "K": 0,
        "M": 4,
        "RR": 0,
        "E": 0,
        "Q": 0,
    }
    assert load_module(user) == module
    for cache in ("plans", "module_gate"):
        assert values(user, "d4r_cache_lookups_total", "result", cache=cache) == {"hit": 1, "miss": 1}

    existing = {sample["name"] for sample in user.json("metrics")["metrics"]}
    for file in (SHIPPED / "alerts.yml", DASHBOARD):
        assert set() < names_in(file.read_text()) <= existing
    table = "".join(re.findall(r"^\|.*", (ROOT / "docs/daemon.md").read_text(), re.MULTILINE))
    assert names_in(table) == set(re.findall(r"^# TYPE (\w+)", user.run("metrics"), re.MULTILINE))


@needs_prometheus
def test_a_games_name_stays_text(user):
    address = start(user)
    quoted = 'Pokémon "X"\\n} 1 {{a}} <b>\\'
    for name in (quoted.encode(), b"two\nlines\xff", b"", b"a" + "é".encode() * 40):
        user.game(name=name).run_frame()
    shown = (quoted, "two?lines?", "(unnamed)", "a" + "é" * 31)
    assert values(user, "d4r_game_frames_total", "game", engine="Q") == dict.fromkeys(shown, 1)
    promtool("check", "metrics", text=get(address, "/metrics")[1])
    assert get(address, "/")[0] == 404


def test_the_names_of_games_are_bounded(user):
    start(user)
    names = [f"game {number}" for number in range(MAX_NAMES + 2)]
    games = [user.game(name=name.encode()) for name in names]
    games[-1].run_frame()
    expected = dict.fromkeys(names[:MAX_NAMES], 1) | {"(other)": 2}
    assert values(user, "d4r_game_clients", "game") == expected
    assert values(user, "d4r_game_frames_total", "game", engine="Q")["(other)"] == 1

    # One that has left is shown until its place is needed.
    games[5].close()
    wait_until(lambda: values(user, "d4r_game_clients", "game")["game 5"] == 0)
    assert values(user, "d4r_game_memory_bytes", "use", game="game 5") == {"views": 0, "buffers": 0}
    user.game(name=b"newcomer")
    del expected["game 5"]
    assert values(user, "d4r_game_clients", "game") == expected | {"newcomer": 1}


@needs_prometheus
def test_prometheus_agrees_with_the_bench_that_it_scrapes(user):
    address = start(user)
    timed = 200
    total = UNTIMED_FRAMES + timed + STAGED_FRAMES
    frames = 'd4r_game_frames_total{game="d4rctl",engine="Q"}'
    with closing(Prometheus(user.folder, address)) as prometheus:
        prometheus.wait_for('up{job="d4r"} == 1')
        process = user.start(*BENCH, f"--frames={timed}")
        try:
            # Held still, so that a scrape falls inside it however fast it is.
            wait_until(
                lambda: re.search(r'\nd4r_frames_total{engine="Q"} [1-9]', get(address, "/metrics")[1])
            )
            process.send_signal(signal.SIGSTOP)
            during = prometheus.wait_for(f"{frames} > 0 < {total}")
        finally:
            process.send_signal(signal.SIGCONT)
            out, err = process.communicate(timeout=300)
        assert process.returncode == 0, err
        bench = json.loads(out)
        after = prometheus.wait_for(f"{frames} == {total} and on () d4r_clients == 0")

        assert prometheus.values("d4r_game_memory_bytes", during, "use")["views"] == bench["device_bytes"]
        for label in ("backend", "device", "target"):
            assert prometheus.values("d4r_info", after, label) == {bench[label]: 1}
        for histogram in ("device", "round_trip", "queue_wait"):
            assert prometheus.values(f"d4r_{histogram}_seconds_count", after, "engine")["Q"] == total
            assert prometheus.values(f"d4r_game_{histogram}_seconds_count", after, "game") == {
                "d4rctl": total
            }

        def frames_within(histogram, milliseconds):
            """The fewest and the most, by the buckets."""
            buckets = prometheus.values(f"d4r_game_{histogram}_seconds_bucket", after, "le")
            below = [count for bound, count in buckets.items() if float(bound) * 1e3 < milliseconds * 0.99]
            above = [count for bound, count in buckets.items() if float(bound) * 1e3 > milliseconds * 1.01]
            return max(below, default=0), min(above)

        fewest, most = frames_within("device", bench["device_ms"]["p50"])
        assert fewest <= total - timed / 2
        assert most >= timed / 2
        # The daemon's round trip lies inside the bench's.
        assert frames_within("round_trip", bench["round_trip_ms"]["p50"])[1] >= timed / 2
        seconds = {
            part: prometheus.values(f"d4r_game_{part}_seconds_sum", after)[""]
            for part in ("queue_wait", "device", "round_trip")
        }
        assert 0 < seconds["queue_wait"] < seconds["round_trip"] - seconds["device"]

        medians = {stage["name"]: stage["ms"] for stage in bench["stages"]}
        assert prometheus.values("d4r_stage_runs_total", after, "stage") == dict.fromkeys(
            medians, STAGED_FRAMES
        )
        stages = prometheus.values("d4r_stage_seconds_total", after, "stage")
        assert all(stages[name] * 1e3 >= (ms - 0.001) * STAGED_FRAMES / 2 for name, ms in medians.items())
        assert sum(stages.values()) < seconds["device"]

        # Every query of the dashboard is valid, and finds what a bench gives.
        empty = set()
        for panel in json.loads(DASHBOARD.read_text())["panels"]:
            for target in panel.get("targets", []):
                query = target["expr"].replace("$instance", address).replace("$game", ".+")
                if not prometheus.values(query.replace("$__rate_interval", "10m"), after):
                    empty |= names_in(query)
        assert empty == {
            "d4r_engine_switches_total",
            "d4r_game_failed_frames_total",
            "d4r_game_fallback_frames_total",
            "d4r_game_memory_bytes",
            "d4r_module_device_seconds_bucket",
        }


# For each alert, series as (name, values when all is well, values that raise it), a minute apart.
ALERTS = {
    "D4rDownUnderGame": [('up{job="d4r"}', "1x5 0x5", "1x5 0x5"), ("d4r_clients", "0x5 stale", "1x5 stale")],
    "D4rRestarting": [("d4r_start_time_seconds", "1x5 2x5", "1+1x10")],
    "D4rDeviceErrors": [('d4r_failed_frames_total{reason="device"}', "1x10", "0x8 1 1")],
    "D4rFallbacks": [("d4r_game_fallback_frames_total", "0+1x10", "0+60x10")],
    "D4rSlowFrames": [
        ('d4r_game_device_seconds_bucket{le="0.016"}', "0+999x10", "0+900x10"),
        ('d4r_game_device_seconds_bucket{le="0.033"}', "0+1000x10", "0+1000x10"),
        ('d4r_game_device_seconds_bucket{le="+Inf"}', "0+1000x10", "0+1000x10"),
    ],
    "D4rGameOnCpu": [('d4r_info{backend="cpu"}', "1x10", "1x10"), ("d4r_clients", "0x10", "1x10")],
    "D4rEngineWithheld": [("d4r_engine_served", "1x10", "0x10")],
    "D4rModuleRemoved": [
        ('d4r_module_rollbacks_total{cause="asked"}', "0+1x10", "0x10"),
        ('d4r_module_rollbacks_total{cause="fault"}', "0x10", "0x8 1 1"),
    ],
}


@needs_prometheus
def test_each_alert_fires_on_its_fault_and_not_without(tmp_path):
    promtool("check", "config", SHIPPED / "prometheus.yml")
    assert set(re.findall(r"alert: (\w+)", (SHIPPED / "alerts.yml").read_text())) == set(ALERTS)
    tests = [
        {
            "interval": "1m",
            "input_series": [{"series": series[0], "values": series[1 + firing]} for series in inputs],
            "promql_expr_test": [
                {
                    "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                    "eval_time": "10m",
                    "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] * firing,
                }
            ],
        }
        for alert, inputs in ALERTS.items()
        for firing in (0, 1)
    ]
    file = tmp_path / "tests.json"
    file.write_text(json.dumps({"rule_files": [str(SHIPPED / "alerts.yml")], "tests": tests}))
    promtool("test", "rules", file)
