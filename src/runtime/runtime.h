/* Runs a program with the stand-in for CUDA in it, and is its GPU until it ends. */
#ifndef SP_RUNTIME_RUNTIME_H
#define SP_RUNTIME_RUNTIME_H

#include "simulate/program.h"

sp_program_function sp_serve_program;

#endif
