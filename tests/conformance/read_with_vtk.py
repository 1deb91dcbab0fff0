"""Runs where VTK is installed. For each path on its input, it prints what VTK finds in each step,
as one line of JSON."""

import json
import sys

from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkIOHDF import vtkHDFReader


def arrays(fields):
    found = (fields.GetArray(i) for i in range(fields.GetNumberOfArrays()))
    return {array.GetName(): vtk_to_numpy(array).tolist() for array in found}


def cells(mesh):
    for number in range(mesh.GetNumberOfCells()):
        cell = mesh.GetCell(number)
        yield [cell.GetCellType(), *map(cell.GetPointId, range(cell.GetNumberOfPoints()))]


def piece(mesh):
    found = {"point": arrays(mesh.GetPointData()), "cell": arrays(mesh.GetCellData())}
    if mesh.IsA("vtkUnstructuredGrid"):
        points = [mesh.GetPoint(i) for i in range(mesh.GetNumberOfPoints())]
        return found | {"points": points, "cells": list(cells(mesh))}
    return found | {"bounds": mesh.GetBounds(), "dimensions": mesh.GetDimensions()}


def describe(mesh):
    found = {"field": arrays(mesh.GetFieldData())}
    if mesh.IsA("vtkOverlappingAMR"):
        return found | {
            "levels": [
                [
                    piece(mesh.GetDataSetAsImageData(level, i))
                    for i in range(mesh.GetNumberOfBlocks(level))
                ]
                for level in range(mesh.GetNumberOfLevels())
            ]
        }
    if mesh.IsA("vtkPartitionedDataSet"):
        parts = [piece(mesh.GetPartition(i)) for i in range(mesh.GetNumberOfPartitions())]
        return found | {"parts": parts}
    return found | piece(mesh)


def read(path):
    messages = vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(messages)
    reader = vtkHDFReader(file_name=path)
    reader.UpdateInformation()
    steps = []
    for step in range(max(1, reader.GetNumberOfSteps())):
        reader.SetStep(step)
        reader.Update()
        if messages.GetOutput():
            break
        steps.append(describe(reader.GetOutputDataObject(0)) | {"time": reader.GetTimeValue()})
    return {"steps": steps, "messages": messages.GetOutput()}


if __name__ == "__main__":
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    for line in sys.stdin:
        print(json.dumps(read(line.removesuffix("\n"))), flush=True)
