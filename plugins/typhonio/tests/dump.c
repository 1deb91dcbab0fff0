/* Prints all that TyphonIO finds in a file. Each object is a line of JSON, followed by its values
 * as they are in memory. It uses nothing of Tailrace. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <typhonio.h>

typedef char text[TIO_STRLEN];

static TIO_File_t file;

#define CHECK(call) check(call, #call)
static void check(TIO_t result, const char *call) {
    if (result == TIO_SUCCESS) return;
    (void)fprintf(stderr, "%s gave %d\n", call, result);
    exit(1);
}

static void *allocate(TIO_Data_t type, TIO_Size_t count) {
    void *data = calloc(count + 1, (size_t)TIO_SizeOf(type));
    if (!data) exit(1);
    return data;
}

/* Ends the line, and frees the data. */
static void put_values(TIO_Data_t type, TIO_Size_t count, void *data) {
    TIO_TypeClass_t class;
    CHECK(TIO_Get_TypeClass(type, &class));
    printf("\"dtype\": \"%c%d\", \"count\": %llu}\n", "iufS"[class], TIO_SizeOf(type), count);
    (void)fwrite(data, (size_t)TIO_SizeOf(type), count, stdout);
    free(data);
}

static void dump_variables(TIO_Object_t parent, const char *kind) {
    TIO_Size_t count, sizes[TIO_MAXDIMS];
    CHECK(TIO_List_Variables(file, parent, &count, NULL));
    for (TIO_Size_t i = 0; i < count; i++) {
        text name, units;
        TIO_Object_t variable;
        TIO_Data_t type;
        TIO_Dims_t ndims;
        CHECK(TIO_Open_Variable_idx(file, parent, i, name, &variable, &type, &ndims, sizes, units));
        void *data = allocate(type, sizes[0]);
        CHECK(TIO_Read_Variable(file, variable, type, data));
        printf("{\"%s\": \"%s\", \"units\": \"%s\", ", kind, name, units);
        put_values(type, sizes[0], data);
        CHECK(TIO_Close_Variable(file, variable));
    }
}

static void dump_quantity(TIO_Object_t mesh, TIO_Size_t i, int is_quad, TIO_Size_t count) {
    text name, units;
    TIO_Object_t quant;
    TIO_Data_t type;
    CHECK(TIO_Open_Quant_idx(file, mesh, i, name, &quant, &type, NULL, NULL, NULL, units));
    void *data = allocate(type, count);
    CHECK(is_quad
              ? TIO_Read_QuadQuant_All(file, quant, type, NULL, NULL, NULL, NULL, data, NULL, NULL)
              : TIO_Read_PointQuant_All(file, quant, type, NULL, data));
    printf("{\"quantity\": \"%s\", \"units\": \"%s\", ", name, units);
    put_values(type, count, data);
    CHECK(TIO_Close_Quant(file, quant));
}

static void dump_mesh(TIO_Object_t state, TIO_Size_t i) {
    text name, labels[3];
    TIO_Object_t mesh;
    TIO_Mesh_t kind;
    TIO_Dims_t ndims;
    TIO_Size_t nodes[3], chunks, quantities;
    CHECK(TIO_Open_Mesh_idx(file, state, i, name, &mesh, &kind, NULL, NULL, NULL, NULL, NULL, NULL,
                            &ndims, nodes, &nodes[1], &nodes[2], NULL, &chunks, NULL, NULL, NULL,
                            labels[0], labels[1], labels[2]));
    int is_quad = kind == TIO_MESH_QUAD_COLINEAR;
    TIO_Size_t count = is_quad ? 1 : nodes[0], edges = is_quad ? nodes[0] : 0;
    printf("{\"mesh\": \"%s\", \"chunks\": %llu, \"axes\": [", name, chunks);
    for (int d = 0; is_quad && d < (int)ndims && d < 3; d++) {
        printf("%s[\"%s\", %llu]", d ? ", " : "", labels[d], nodes[d] - 1);
        count *= nodes[d] - 1;
    }
    printf("], ");
    void *coordinates = allocate(TIO_DOUBLE, edges);
    if (is_quad)
        CHECK(TIO_Read_QuadMesh_All(file, mesh, TIO_DOUBLE, NULL, NULL, NULL, NULL, coordinates,
                                    NULL, NULL));
    put_values(TIO_DOUBLE, edges, coordinates);
    CHECK(TIO_List_Quants(file, mesh, &quantities, NULL));
    for (TIO_Size_t k = 0; k < quantities; k++) dump_quantity(mesh, k, is_quad, count);
    CHECK(TIO_Close_Mesh(file, mesh));
}

static void dump_state(TIO_Size_t i) {
    text name;
    TIO_Object_t state, group;
    TIO_Step_t step;
    TIO_Time_t time;
    TIO_Size_t count;
    CHECK(TIO_Open_State_idx(file, i, name, &state, &step, &time, NULL));
    printf("{\"state\": \"%s\", \"step\": %llu, \"time\": %.17g, ", name, step, time);
    put_values(TIO_INT, 0, allocate(TIO_INT, 0));
    dump_variables(state, "variable");
    CHECK(TIO_List_Vargroups(file, state, &count, NULL));
    for (TIO_Size_t k = 0; k < count; k++) {
        CHECK(TIO_Open_Vargroup_idx(file, state, k, name, &group));
        dump_variables(group, "scalar");
        CHECK(TIO_Close_Vargroup(file, group));
    }
    CHECK(TIO_List_Meshes(file, state, &count, NULL));
    for (TIO_Size_t k = 0; k < count; k++) dump_mesh(state, k);
    CHECK(TIO_Close_State(file, state));
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    TIO_Size_t count;
    CHECK(TIO_Open(argv[1], &file, TIO_ACC_READONLY, NULL, NULL, NULL, NULL, MPI_COMM_SELF,
                   MPI_INFO_NULL, 0));
    CHECK(TIO_List_States(file, &count, NULL));
    for (TIO_Size_t i = 0; i < count; i++) dump_state(i);
    CHECK(TIO_Close(file));
    MPI_Finalize();
}
