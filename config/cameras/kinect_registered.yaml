# openni2_camera's camera_with_cloud.launch.py, which registers depth to colour.
/**:
  ros__parameters:
    depth_topic: camera/depth_registered/image_raw
    color_topic: camera/rgb/image_raw
    color_registered: true
