"""Draw the last step with VTK: the gas in the plane of the orbit, the fine boxes, and the dust."""

import sys

import vtkmodules.vtkRenderingOpenGL2  # noqa: F401  It registers the renderer.
from vtkmodules.vtkCommonCore import vtkLookupTable
from vtkmodules.vtkCommonDataModel import vtkPlane
from vtkmodules.vtkCommonExecutionModel import vtkAlgorithm
from vtkmodules.vtkFiltersCore import vtkCutter
from vtkmodules.vtkFiltersGeometry import vtkGeometryFilter
from vtkmodules.vtkFiltersModeling import vtkOutlineFilter
from vtkmodules.vtkIOHDF import vtkHDFReader
from vtkmodules.vtkIOImage import vtkPNGWriter
from vtkmodules.vtkRenderingCore import (
    vtkActor,
    vtkPolyDataMapper,
    vtkRenderer,
    vtkRenderWindow,
    vtkWindowToImageFilter,
)


def last_step(path: str) -> vtkHDFReader:
    reader = vtkHDFReader(file_name=path)
    reader.UpdateInformation()
    reader.SetStep(reader.GetNumberOfSteps() - 1)
    reader.Update()
    return reader


def show(renderer: vtkRenderer, source: vtkAlgorithm) -> vtkActor:
    actor = vtkActor(mapper=vtkPolyDataMapper(input_connection=source.GetOutputPort()))
    actor.GetProperty().LightingOff()
    renderer.AddActor(actor)
    return actor


def colours() -> vtkLookupTable:
    table = vtkLookupTable(hue_range=(0.7, 0.1), value_range=(0.15, 1), range=(1e-6, 1))
    table.SetScaleToLog10()
    table.Build()
    return table


def draw(folder: str, picture: str) -> None:
    renderer, table = vtkRenderer(), colours()
    gas = last_step(f"{folder}/gas.vtkhdf").GetOutputDataObject(0)
    for level in range(gas.GetNumberOfLevels()):
        for number in range(gas.GetNumberOfBlocks(level)):
            box = gas.GetDataSetAsImageData(level, number)
            plane = vtkPlane(origin=(0, 0, 0.01 + 0.01 * level), normal=(0, 0, 1))
            mapper = show(renderer, vtkCutter(input_data=box, cut_function=plane)).GetMapper()
            mapper.SetScalarModeToUseCellFieldData()
            mapper.SelectColorArray("density")
            mapper.SetLookupTable(table)
            mapper.UseLookupTableScalarRangeOn()
            if level > 0:
                show(renderer, vtkOutlineFilter(input_data=box)).GetProperty().SetColor(0, 0, 0)
    dust = last_step(f"{folder}/dust.vtkhdf")
    grains = show(renderer, vtkGeometryFilter(input_connection=dust.GetOutputPort()))
    grains.SetPosition(0, 0, 1)
    grains.GetProperty().SetPointSize(2)

    camera = renderer.GetActiveCamera()
    camera.ParallelProjectionOn()
    renderer.ResetCamera(-2, 2, -2, 2, -1, 2)
    camera.SetParallelScale(2)
    window = vtkRenderWindow(off_screen_rendering=True, size=(800, 800))
    window.AddRenderer(renderer)
    window.Render()
    image = vtkWindowToImageFilter(input=window)
    vtkPNGWriter(file_name=picture, input_connection=image.GetOutputPort()).Write()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: draw.py FOLDER PICTURE.png")
    draw(*sys.argv[1:])
