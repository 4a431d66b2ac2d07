"""The tools that take over the left mouse button on the picture, one at a time."""

from lfviewer.gui.canvas.tools.base import CanvasTool
from lfviewer.gui.canvas.tools.crop import CropTool
from lfviewer.gui.canvas.tools.select import BrushTool, DepthPicker, DepthRangeTool, ObjectTool
from lfviewer.gui.canvas.tools.white_balance import WhiteBalanceTool
from lfviewer.gui.commands import Commands
from lfviewer.gui.controllers import Controllers
from lfviewer.gui.model.state import State, Tool

Tools = dict[Tool, CanvasTool]


def make_tools(state: State, controllers: Controllers, commands: Commands) -> Tools:
    return {
        Tool.CROP: CropTool(state, commands.edit.swap_crop),
        Tool.WHITE_BALANCE: WhiteBalanceTool(state, controllers.balancing.neutralise),
        Tool.OBJECT: ObjectTool(state, controllers.selecting.ask),
        Tool.BRUSH: BrushTool(state),
        Tool.DEPTH_RANGE: DepthRangeTool(state),
        Tool.DEPTH_PICKER: DepthPicker(state),
    }
