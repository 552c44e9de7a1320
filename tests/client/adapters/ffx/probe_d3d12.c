#include <string.h>

#define INITGUID
#include "client/d3d/com.h"
#include "tests/client/adapters/ffx/probe.h"
// After com.h.
#include <d3d12.h>

#define CALL(call) probe_require(SUCCEEDED(call), #call)

static ID3D12Device* device;

static void* make_list(D3D12_COMMAND_LIST_TYPE type) {
  void* allocator;
  void* list;
  CALL(ID3D12Device_CreateCommandAllocator(device, type, &IID_ID3D12CommandAllocator, &allocator));
  CALL(ID3D12Device_CreateCommandList(device, 0, type, allocator, NULL, &IID_ID3D12GraphicsCommandList,
                                      &list));
  return list;
}

// With a height of 0, a buffer.
static void* make_texture(const uint64_t* numbers) {
  const bool is_buffer = numbers[1] == 0;
  const D3D12_HEAP_PROPERTIES heap = {.Type = D3D12_HEAP_TYPE_DEFAULT};
  const D3D12_RESOURCE_DESC desc = {
      .Dimension = is_buffer ? D3D12_RESOURCE_DIMENSION_BUFFER : D3D12_RESOURCE_DIMENSION_TEXTURE2D,
      .Width = numbers[0],
      .Height = is_buffer ? 1 : numbers[1],
      .Format = numbers[2],
      .Flags = numbers[3],
      .MipLevels = numbers[5],
      .DepthOrArraySize = numbers[6],
      .SampleDesc.Count = 1,
      .Layout = is_buffer ? D3D12_TEXTURE_LAYOUT_ROW_MAJOR : D3D12_TEXTURE_LAYOUT_UNKNOWN};
  void* texture;
  CALL(ID3D12Device_CreateCommittedResource(device, &heap, D3D12_HEAP_FLAG_NONE, &desc, numbers[4], NULL,
                                            &IID_ID3D12Resource, &texture));
  return texture;
}

static void run_list(ID3D12GraphicsCommandList* list) {
  static ID3D12CommandQueue* queues[D3D12_COMMAND_LIST_TYPE_COPY + 1];
  const D3D12_COMMAND_QUEUE_DESC desc = {.Type = ID3D12GraphicsCommandList_GetType(list)};
  ID3D12CommandQueue** queue = &queues[desc.Type];
  if (!*queue) CALL(ID3D12Device_CreateCommandQueue(device, &desc, &IID_ID3D12CommandQueue, (void**)queue));
  ID3D12Fence* fence;
  HANDLE done = CreateEventA(NULL, FALSE, FALSE, NULL);
  CALL(ID3D12Device_CreateFence(device, 0, D3D12_FENCE_FLAG_NONE, &IID_ID3D12Fence, (void**)&fence));
  CALL(ID3D12GraphicsCommandList_Close(list));
  ID3D12CommandQueue_ExecuteCommandLists(*queue, 1, (ID3D12CommandList**)&list);
  CALL(ID3D12CommandQueue_Signal(*queue, fence, 1));
  CALL(ID3D12Fence_SetEventOnCompletion(fence, 1, done));
  WaitForSingleObject(done, INFINITE);
}

uint64_t probe_d3d12(const char* what, const uint64_t* numbers) {
  if (!device) {
    const PFN_D3D12_CREATE_DEVICE create = probe_find(probe_load("d3d12.dll"), "D3D12CreateDevice");
    CALL(create(NULL, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device, (void**)&device));
  }
  if (strcmp(what, "list") == 0) return (uintptr_t)make_list(numbers[0]);
  if (strcmp(what, "texture") == 0) return (uintptr_t)make_texture(numbers);
  if (strcmp(what, "drop") == 0) return IUnknown_Release((IUnknown*)numbers[0]);
  if (strcmp(what, "references") == 0) {
    ID3D12Device_AddRef(device);
    return ID3D12Device_Release(device);
  }
  if (strcmp(what, "run") == 0) run_list((void*)numbers[0]);
  return (uintptr_t)device;
}
