"""AI GameStore queues a 2D canvas's calls and drops those that nobody sees. Nothing that is seen may change."""

import pytest

from tests.support.browser_games import decision, gamestore_assets, needs_browser
from vista_cli.environments.browser import tab

pytestmark = needs_browser

PARTS = """
    const c = context;
    const wipe = () => { c.fillStyle = "#204060"; c.fillRect(0, 0, 120, 80) };
    const dot = () => { c.fillStyle = "lime"; c.fillRect(state.frames, 20, 3, 3) };
    const other = document.createElement("canvas").getContext("2d");
    const lit = (source) => source.getImageData(5, 21, 1, 1).data[1] === 255;"""
SCENES = {
    "stops drawing": "if (state.frames < 5) { wipe(); dot() }",
    "wipes through a clip": """if (state.frames === 3) { c.rect(50, 0, 70, 80); c.clip() }
        wipe(); dot()""",
    "wipes by adding": "c.globalCompositeOperation = state.frames < 3 ? 'source-over' : 'lighten'; wipe(); dot()",
    "keeps a path": "wipe(); c.lineTo(state.frames, state.frames % 7); c.stroke()",
    "changes a gradient": """if (state.frames < 3) wipe();
        else if (state.frames === 3) c.fillStyle = window.shade = c.createLinearGradient(0, 0, 120, 0);
        else { c.fillRect(state.frames, 0, 1, 80); shade.addColorStop(state.frames / 60, "red") }""",
    "is resized": "wipe(); c.lineWidth++; if (state.frames % 5 === 3) c.canvas.width = 120; c.strokeRect(9, 9, 9, 9)",
    "reads back": "wipe(); dot(); state.score += lit(c)",
    "is copied": "wipe(); dot(); other.drawImage(c.canvas, 0, 0); state.score += lit(other)",
    "catches an error": "wipe(); dot(); try { c.arc(0, 0, -1, 0, 1) } catch { state.score++ }",
}


@pytest.mark.parametrize("scene", SCENES)
def test_frames_and_score_are_those_of_drawing_everything(lab, scene):
    assets = gamestore_assets(game1=f"{PARTS} draw = () => {{ {SCENES[scene]} }}")
    fast, full = (lab.seat("ai-gamestore", assets, clock=clock).now for clock in ("virtual", "real"))
    assert [frame.png for frame in fast.frames] == [frame.png for frame in full.frames]
    assert fast.measures == full.measures
    assert fast.frames[-1].colours.any()


def test_text_in_a_font_that_comes_later_is_drawn_in_the_font_of_its_own_frame(lab):
    script = """draw = () => {
        if (state.frames < 3) wipe();
        if (state.frames !== 3) return;
        c.fillStyle = "white"; c.font = "30px late, serif"; c.fillText("Wig", 5, 40);
        const face = new FontFace("late", "local('DejaVu Sans Mono'), local('Liberation Mono'), local('Menlo')");
        document.fonts.add(face);
        face.load().catch(() => {});
    }"""
    assets = gamestore_assets(game1=PARTS + script)
    fast, full = (lab.seat("ai-gamestore", assets, clock=clock).now for clock in ("virtual", "real"))
    assert fast.frames[-1].same_pixels(full.frames[-1])


# The same random calls go to the game's canvas and to a twin, which is not in the page and so is not queued.
RANDOM_CALLS = """
    const twin = Object.assign(document.createElement("canvas"), { width: 120, height: 80 }).getContext("2d");
    const pick = (...options) => options[Math.floor(Math.random() * options.length)];
    const places = (count) => Array.from({ length: count }, () => Math.random() * 100);
    const colour = () => pick("red", "#123456", "#010203", "rgba(0,200,90,0.4)", "nonsense", `hsl(${places(1)} 90 50)`);
    const call = (name, ...values) => (c) => c[name](...values);
    const stack = (name) => Object.assign(call(name), { stacks: true });
    const set = (name, value) => (c) => (c[name] = value);
    const wipe = (c) => { c.save(); c.resetTransform(); c.fillStyle = "navy"; c.fillRect(0, 0, 120, 80); c.restore() };
    const usual = () => pick(
        stack("save"), stack("restore"), call("beginPath"), call("closePath"), call("fill"), call("stroke"),
        call("resetTransform"), call("setTransform", pick(1, 0.5), 0, 0, 1, 0, 0), call("rotate", Math.random() - 0.5),
        call("translate", Math.random() * 9, 0), call("scale", pick(1, 1, 0.9, 1.3, 0), 1),
        call("moveTo", ...places(2)), call("lineTo", ...places(2)), call("bezierCurveTo", ...places(6)),
        call("rect", ...places(4)), call("arc", ...places(5)), call("arcTo", ...places(5)),
        call("fillRect", ...places(4)), call("fillRect", 0, 0, 120, 80), call("clearRect", ...places(4)),
        call("fillText", "Wig", ...places(2)), set("font", pick("12px serif", "bold 20px monospace")),
        set("fillStyle", pick("blue", "#ff000080", "#808000")), set("strokeStyle", pick("white", "#00ff0080")),
        set("lineWidth", pick(1, 2.5, 6)), set("globalAlpha", pick(1, 1, 1, 0.5)),
        set("lineCap", pick("round", "butt")),
        set("textAlign", pick("left", "center")), set("shadowBlur", pick(0, 0, 3)), set("shadowColor", "yellow"),
    );
    const odd = () => pick(
        set("fillStyle", colour()), set("lineWidth", pick(0, NaN, "3")), set("font", "nonsense"),
        call("fill", "evenodd"),
        call("setTransform", NaN, 0, 0, 1, 0, 0), call("setLineDash", pick([], [3, 2])), call("reset"),
    );
    const styles = (c) => [c.fillStyle, c.strokeStyle, c.lineWidth, c.font, c.globalAlpha, c.shadowColor].join();
    const differences = [];
    let compared = 0;
    draw = () => {
        const steps = Array.from({ length: 12 }, () => (Math.random() < 0.003 ? odd() : usual()));
        // A frame that leaves a transform behind ends the queue, so most of them leave none.
        const nested = [call("save"), ...steps.filter((step) => !step.stacks), call("restore")];
        const frame = [...pick([wipe], [wipe], []), ...pick(nested, nested, [...steps, call("resetTransform")], steps)];
        for (const step of frame) {
            step(context);
            step(twin);
            if (styles(context) !== styles(twin)) differences.push(`styles in frame ${state.frames}`);
        }
        if (state.frames % 6) return;
        compared++;
        if (context.canvas.toDataURL() !== twin.canvas.toDataURL()) differences.push(`frame ${state.frames}`);
        // Or most frames would restore a state from before the queue began, which ends it.
        if (state.frames % 24 === 0) for (const c of [context, twin]) c.reset();
    };"""


@pytest.mark.parametrize("seed", range(3))
def test_random_calls_give_the_pixels_and_styles_of_a_canvas_that_is_not_queued(lab, seed):
    seat = lab.seat("ai-gamestore", gamestore_assets(game1=RANDOM_CALLS), seed=seed)
    seat.play(*[decision()] * 29)
    assert seat.read("[differences.slice(0, 3), compared >= 300]") == [[], True]


def test_more_calls_than_the_queue_holds_are_all_made(lab):
    script = """draw = () => {
        if (state.frames < 3) wipe();
        if (state.frames === 5) for (let i = 0; i < 120_000; i++) c.translate(1 / 1024, 0);
        if (state.frames === 5) { c.fillStyle = "lime"; c.fillRect(0, 0, 2, 2) }
    }"""
    seat = lab.seat("ai-gamestore", gamestore_assets(game1=PARTS + script))
    assert seat.pixel(118, 0) == (0, 255, 0)


def test_drawing_that_is_wiped_unseen_is_left_out(lab, monkeypatch):
    spy = """{
        const { stroke } = CanvasRenderingContext2D.prototype;
        window.strokes = 0;
        CanvasRenderingContext2D.prototype.stroke = function () { strokes++; stroke.call(this) };
    }"""
    source = tab.source
    monkeypatch.setattr(tab, "source", lambda scripts: spy + source(scripts))
    script = "draw = () => { wipe(); c.beginPath(); c.stroke() }"
    seat = lab.seat("ai-gamestore", gamestore_assets(game1=PARTS + script))
    before = seat.read("strokes")
    assert len(seat.play(decision()).frames) == seat.read("strokes") - before == 5
