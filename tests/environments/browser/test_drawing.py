"""The virtual clock leaves out drawing that nobody sees. The real clock draws it all, and the pixels must agree."""

import pytest

from tests.support.browser_games import gameworld_assets, needs_browser, press

pytestmark = needs_browser

SPY = """
    let drawn = 0;
    const { drawArrays } = WebGLRenderingContext.prototype;
    WebGLRenderingContext.prototype.drawArrays = function (...values) { drawn++; drawArrays.apply(this, values) };"""
WEBGL = """
    const surface = Object.assign(document.createElement("canvas"), { width: 160, height: 60 });
    document.body.append(surface);
    const gl = surface.getContext("webgl", { preserveDrawingBuffer: true, antialias: false });
    const program = gl.createProgram();
    for (const [kind, source] of [
        [gl.VERTEX_SHADER, "uniform vec2 at; void main() { gl_Position = vec4(at, 0, 1); gl_PointSize = 6.; }"],
        [gl.FRAGMENT_SHADER, `precision mediump float; uniform sampler2D last;
            void main() { gl_FragColor = vec4(0, 1, texture2D(last, vec2(.5)).r, 1); }`],
    ]) {
        const shader = gl.createShader(kind);
        gl.shaderSource(shader, source);
        gl.compileShader(shader);
        gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    const at = gl.getUniformLocation(program, "at"), place = new Float32Array(2);
    const texture = gl.createTexture(), buffer = gl.createFramebuffer();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 1, 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, null);
    gl.bindFramebuffer(gl.FRAMEBUFFER, buffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    const wipe = (red = 0) => { gl.clearColor(red, 0, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT) };
    const dot = () => { place[0] = game.x / 10 - 0.9; gl.uniform2fv(at, place); gl.drawArrays(gl.POINTS, 0, 1) };
    wipe();"""
SCENES = {
    "redrawn": "wipe(); dot()",
    "accumulates": "dot()",
    "stops drawing": "if (game.x < 5) { wipe(); dot() }",
    "wipes a part": "gl.enable(gl.SCISSOR_TEST); gl.scissor(0, 0, 20, 60); wipe(); gl.disable(gl.SCISSOR_TEST); dot()",
    "wipes a channel": "gl.colorMask(1, 0, 0, 0); wipe(); gl.colorMask(1, 1, 1, 1); dot()",
    "samples a buffer": """gl.bindFramebuffer(gl.FRAMEBUFFER, buffer); wipe(game.x / 12);
        gl.bindFramebuffer(gl.FRAMEBUFFER, null); dot()""",
    "reads back": """wipe(); dot(); const row = new Uint8Array(640);
        gl.readPixels(0, 30, 160, 1, gl.RGBA, gl.UNSIGNED_BYTE, row); if (row[4 * 40 + 1]) game.coins += 5""",
    "is copied": """wipe(); dot(); window.copy ??= document.body.appendChild(document.createElement("canvas"));
        copy.style = "position: fixed; top: 0";
        copy.getContext("2d").drawImage(surface, 0, 28, 160, 1, 0, game.x, 160, 1)""",
}


@pytest.mark.parametrize("scene", SCENES)
def test_webgl_gives_the_same_pixels_as_drawing_every_frame(lab, scene):
    assets = gameworld_assets(script=f"{WEBGL} onFrame = () => {{ {SCENES[scene]} }}")
    fast, full = (lab.seat("gameworld", assets, clock=clock) for clock in ("virtual", "real"))
    opening = fast.now.frames[0].colours[60:]
    one, other = (seat.play(press("ArrowRight")).frames[0] for seat in (fast, full))
    assert one.same_pixels(other)
    assert (one.colours[60:] != opening).any()


def test_draws_that_are_wiped_unseen_are_left_out(lab):
    seat = lab.seat("gameworld", gameworld_assets(script=f"{SPY} {WEBGL} onFrame = () => {{ wipe(); dot() }}"))
    before = seat.read("drawn")
    seat.play(press("ArrowRight", 0.5))
    assert seat.read("drawn") - before == 1


# Each frame paints `first`, carries it through `second`, and shows that; `show` draws a texture over all of the target.
PASSES = """
    const surface = Object.assign(document.createElement("canvas"), { width: 160, height: 60 });
    document.body.append(surface);
    let drawn = 0;
    const gl = surface.getContext("webgl2", { antialias: false });
    const program = gl.createProgram();
    for (const [kind, source] of [
        [gl.VERTEX_SHADER, "attribute vec2 at; void main() { gl_Position = vec4(at, 0, 1); }"],
        [gl.FRAGMENT_SHADER, `precision mediump float; uniform sampler2D from; uniform vec4 add;
            void main() { gl_FragColor = texture2D(from, vec2(.5)) + add; }`],
    ]) {
        const shader = gl.createShader(kind);
        gl.shaderSource(shader, source);
        gl.compileShader(shader);
        gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    const [from, add] = ["from", "add"].map((name) => gl.getUniformLocation(program, name));
    const heap = new Float32Array(1 << 20);
    heap.set([-1, -1, 3, -1, -1, 3], 100);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.enableVertexAttribArray(0);
    gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
    const [black, first, second] = [0, 1, 2].map((unit) => {
        gl.activeTexture(gl.TEXTURE0 + unit);
        const texture = gl.createTexture();
        gl.bindTexture(gl.TEXTURE_2D, texture);
        gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 1, 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array([0, 0, 0, 255]));
        return { texture, unit };
    });
    const buffer = gl.createFramebuffer();
    const text = Object.assign(document.createElement("canvas"), { width: 1, height: 1 });
    const onto = (target, wiped = true) => {
        gl.bindFramebuffer(gl.FRAMEBUFFER, target && buffer);
        if (target) gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, target.texture, 0);
        if (wiped) gl.clear(gl.COLOR_BUFFER_BIT);
    };
    const show = (source, red = 0) => {
        gl.getAttribLocation(program, "at");
        gl.bufferData(gl.ARRAY_BUFFER, heap, gl.STREAM_DRAW, 100, 6);
        gl.uniform1i(from, source.unit);
        gl.uniform4f(add, red / 255, 0, 0, 0);
        gl.drawArrays(gl.TRIANGLES, 0, 3);
    };"""
SPY_2 = SPY.replace("let drawn = 0;", "").replace("WebGLRendering", "WebGL2Rendering")


@pytest.mark.parametrize(
    ("scene", "red", "draws"),
    [
        ("onto(first); show(black, game.x); onto(second); show(first, 1); onto(null); show(second)", 121, 3),
        ("onto(null); show(first); onto(first); show(black, game.x)", 119, 3),  # it shows the frame before
        ("onto(second); show(first, 1); onto(first); show(second); onto(null); show(first)", 120, 241),  # a sum
        ("if (game.x === 7) { onto(first); show(black, 77) } onto(null); show(first)", 77, 2),  # kept for later
        ("gl.enable(gl.BLEND); gl.blendFunc(gl.ONE, gl.ONE); onto(null, false); show(black, 2)", 2, 1),  # never clears
        (
            """const pen = text.getContext("2d"); pen.fillStyle = `rgb(${game.x} 0 0)`; pen.fillRect(0, 0, 1, 1);
            gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, text); pen.clearRect(0, 0, 1, 1);
            onto(null); show(second)""",
            120,
            1,
        ),
    ],
)
def test_only_the_passes_that_the_last_frame_needs_are_drawn(lab, scene, red, draws):
    script = f"{SPY_2} {PASSES} onFrame = () => {{ if (game.x) {{ {scene} }} }}"
    seat = lab.seat("gameworld", gameworld_assets(script=script))
    seat.play(press("ArrowRight", 2))
    assert (seat.pixel(80, 90), seat.read("drawn")) == ((red, 0, 0), draws)


@pytest.mark.parametrize("setting", ["fillStyle = '#00000030'", "globalAlpha = 0.2", "translate(30, 0)"])
def test_a_fill_that_does_not_hide_everything_keeps_what_is_under_it(lab, setting):
    script = f"""
        const trail = document.body.appendChild(document.createElement("canvas")).getContext("2d");
        onFrame = () => {{
            trail.save(); trail.{setting}; trail.fillRect(0, 0, 300, 150); trail.restore();
            trail.save(); trail.fillStyle = "lime"; trail.fillRect(game.x, 0, 1, 10); trail.restore();
        }}"""
    seat = lab.seat("gameworld", gameworld_assets(script=script))
    seat.play(press("ArrowRight"))
    assert seat.pixel(10, 65)[1] > 100
